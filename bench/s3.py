"""A MinIO server on loopback that holds a case's inputs. Run as a script, this uploads them."""

import contextlib
import os
import secrets
import subprocess
import time
from collections.abc import Iterator
from http.client import HTTPConnection
from pathlib import Path

from cases import CACHE, Task, task_from_command_line
from servers import delayed, free_port, install


@contextlib.contextmanager
def server(task: Task) -> Iterator[dict[str, str]]:
    """Starts MinIO, and yields the environment that points a client at it and at nothing else."""
    install("s3")
    port = free_port()
    user, password = "bench", secrets.token_hex(12)
    settings = {"MINIO_ROOT_USER": user, "MINIO_ROOT_PASSWORD": password,
                "MINIO_BROWSER": "off", "MINIO_UPDATE": "off", "MINIO_CI_CD": "on"}
    command = [str(CACHE / "minio/bin/minio"), "server", "--quiet", "--address", f"127.0.0.1:{port}",
               "--certs-dir", f"{task.work}/certs", f"{task.work}/minio"]
    with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.DEVNULL) as minio:
        try:
            await_health(port)
            with delayed(port, task.case.wait_ms) as front:
                endpoint = f"http://127.0.0.1:{front}"
                yield {"AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_S3": endpoint, "AWS_REGION": "us-east-1",
                       "AWS_ACCESS_KEY_ID": user, "AWS_SECRET_ACCESS_KEY": password,
                       "AWS_EC2_METADATA_DISABLED": "true"}
        finally:
            minio.terminate()


def await_health(port: int) -> None:
    for _ in range(300):
        with contextlib.suppress(OSError), contextlib.closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", "/minio/health/cluster")
            if connection.getresponse().status == 200:
                return
        time.sleep(0.1)
    raise TimeoutError("MinIO did not start")


def client_options() -> dict[str, str]:
    names = ("AWS_ENDPOINT_URL", "AWS_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
    return {name.lower(): os.environ[name] for name in names} | {"aws_allow_http": "true"}


def copy_files(source: str, destination: str, side: str) -> None:
    """Copies a folder to or from the server; side says which of the two is there."""
    from pyarrow import fs  # here, to spare the other cases its start-up

    options = client_options()
    bucket = fs.S3FileSystem(
        endpoint_override=options["aws_endpoint_url"], region=options["aws_region"], allow_bucket_creation=True,
        access_key=options["aws_access_key_id"], secret_key=options["aws_secret_access_key"])
    if side == "destination":
        bucket.create_dir(destination)
    fs.copy_files(source, destination, chunk_size=16 << 20, **{f"{side}_filesystem": bucket})


def download(task: Task) -> Path:
    local = task.work / "downloaded"
    for folder in {path.parent.relative_to(task.data) for path in task.data.rglob("*")}:
        (local / folder).mkdir(parents=True, exist_ok=True)
    copy_files(task.inputs.removeprefix("s3://"), str(local), "source")
    return local


if __name__ == "__main__":
    upload, _ = task_from_command_line()
    copy_files(str(upload.data), upload.inputs.removeprefix("s3://"), "destination")
