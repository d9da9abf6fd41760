"""What the benchmark's servers share."""

import socket
import subprocess
from pathlib import Path

REALTEST = Path(__file__).resolve().parent.parent / "realtest"


def install(name: str) -> None:
    subprocess.run([REALTEST / "setup.sh", name], check=True, stdout=subprocess.DEVNULL)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
