"""HDFS and a Kafka broker on loopback that hold a case's inputs. Neither peer reads them, so those read local disk."""

import contextlib
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from cases import CACHE, Task
from servers import REALTEST, free_port, install

KAFKA_SETTINGS = """process.roles=broker,controller
node.id=1
controller.quorum.voters=1@{controller}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://{broker},CONTROLLER://{controller}
log.dirs={work}/kafka
log.retention.ms=-1
"""


def java(name: str, *arguments: str | Path) -> list[str]:
    """A command with the jars of realtest/java/NAME. Hadoop finds its settings in the working folder."""
    return ["java", "-Xmx1g", "-Djava.net.preferIPv4Stack=true", "--add-opens=java.base/java.lang=ALL-UNNAMED",
            "-cp", f"{REALTEST}/java/{name}:{CACHE}/{name}/*:.", *map(str, arguments)]


@contextlib.contextmanager
def running(command: list[str], log: Path, ready: str) -> Iterator[None]:
    with log.open("wb") as out, subprocess.Popen(command, stdin=subprocess.PIPE, stdout=out, stderr=out) as server:
        try:
            deadline = time.monotonic() + 180
            while ready not in log.read_text():
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"the server did not start:\n{log.read_text()[-3000:]}")
                time.sleep(0.2)
            yield
        finally:
            server.kill()


@contextlib.contextmanager
def hdfs(task: Task) -> Iterator[dict[str, str]]:
    install("hadoop")
    command = java("hadoop", REALTEST / "java/hadoop/Hdfs.java", task.work / "hdfs", task.work, "bench",
                   str(free_port()), str(free_port()))
    with running(command, task.work / "hdfs.log", "active after"):
        subprocess.run(java("hadoop", "org.apache.hadoop.fs.FsShell", "-put", task.data, "/"),
                       cwd=task.work, check=True)
        yield {"HADOOP_CONF_DIR": str(task.work)}


@contextlib.contextmanager
def kafka(task: Task) -> Iterator[dict[str, str]]:
    install("kafka")
    broker, settings = f"127.0.0.1:{free_port()}", task.work / "server.properties"
    settings.write_text(KAFKA_SETTINGS.format(broker=broker, controller=f"127.0.0.1:{free_port()}", work=task.work))
    subprocess.run(java("kafka", "kafka.tools.StorageTool", "format", "--config", settings,
                        "--cluster-id", "ZGF5Y2xvc2UtY2x1c3Rlcg"), check=True, capture_output=True)
    with running(java("kafka", "kafka.Kafka", settings), task.work / "kafka.log", "Kafka Server started"):
        logs = sorted(task.data.glob("realtime/*/*"))
        subprocess.run(java("kafka", Path(__file__).with_name("Produce.java"), broker, "maxwell", *logs),
                       check=True, capture_output=True)
        task.topic_file.write_text(f"kafka://{broker}/maxwell")
        yield {}
