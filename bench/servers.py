"""What the benchmark's servers share."""

import contextlib
import socket
import socketserver
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path

REALTEST = Path(__file__).resolve().parent.parent / "realtest"


def install(name: str) -> None:
    subprocess.run([REALTEST / "setup.sh", name], check=True, stdout=subprocess.DEVNULL)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def relay(source: socket.socket, destination: socket.socket, wait_ms: int) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 18):
            if wait_ms and data.startswith((b"GET ", b"HEAD ")):
                time.sleep(wait_ms / 1000)
            destination.sendall(data)
        destination.shutdown(socket.SHUT_WR)


@contextlib.contextmanager
def delayed(port: int, wait_ms: int) -> Iterator[int]:
    """Yields a port on loopback that holds back each HTTP read on its way to the given port."""
    if not wait_ms:
        yield port
        return

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with socket.create_connection(("127.0.0.1", port)) as server:
                for connection in (server, self.request):
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=relay, args=(self.request, server, wait_ms), daemon=True).start()
                relay(server, self.request, 0)

    class Proxy(socketserver.ThreadingTCPServer):
        daemon_threads, request_queue_size = True, 256

    with Proxy(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy.server_address[1]
        finally:
            proxy.shutdown()
