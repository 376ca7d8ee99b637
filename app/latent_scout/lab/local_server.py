"""A real server process on loopback, for experiments, benchmarks and tests."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import httpx

from latent_scout.errors import Unavailable
from latent_scout.settings import ENV_PREFIX

_START_SECONDS = 60


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class LocalServer:
    """Its settings are the ones given, never the user's; without a `store`, a temporary one."""

    def __init__(self, **settings: Any) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="latent-scout-")
        folder = Path(self._folder.name)
        self.settings = {"port": free_port(), "store": folder / "store.db"} | settings
        self.url = f"http://127.0.0.1:{self.settings['port']}"
        self.log = folder / "server.log"

    def command(self) -> list[str]:
        return [sys.executable, "-m", "latent_scout", "serve"]

    def start(self, wait: bool = True) -> Self:
        """After `stop` or `kill`, it starts again on the same port and store."""
        own = {ENV_PREFIX + name.upper(): str(value) for name, value in self.settings.items()}
        others = {k: v for k, v in os.environ.items() if not k.upper().startswith(ENV_PREFIX)}
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command(), env=others | own, stdout=log, stderr=log
            )
        return self.wait_until_up() if wait else self

    def wait_until_up(self) -> Self:
        deadline = time.monotonic() + _START_SECONDS
        with httpx.Client(trust_env=False, verify=False) as http:
            while self.process.poll() is None and time.monotonic() < deadline:
                with suppress(httpx.TransportError):
                    http.get(f"{self.url}/healthz")
                    return self
                time.sleep(0.05)
        self.kill()
        raise Unavailable(f"The server did not start:\n{self.log.read_text()}")

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *error: object) -> None:
        self.stop()
        self._folder.cleanup()
