"""Start latent-scout and the generation server, and print the comparison's tables."""

import argparse
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from compare import QUICK, Plan, compare
from server import LATENT


@contextmanager
def serving(*command: str | Path) -> Iterator[str]:
    """Runs a server on a free port, and gives its URL once it answers."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen([*command, "--port", str(port)]) as process:
        try:
            while not _answers(url):
                if process.poll() is not None:
                    sys.exit(f"This did not start: {' '.join(map(str, command))}")
                time.sleep(0.2)
            yield url
        finally:
            process.terminate()


def _answers(url: str) -> bool:
    with suppress(httpx.TransportError):
        return bool(httpx.get(url))
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="few problems, and one temperature")
    parser.add_argument("--latent", type=Path, default=LATENT, help="a file from fit.py")
    parser.add_argument("--latent-scout", default="latent-scout", help="the command's path")
    parser.add_argument("--store", default="example.db", help="where the solutions are kept")
    args = parser.parse_args()
    scout_command = (args.latent_scout, "serve", "--store", args.store)
    server_command = (
        sys.executable,
        Path(__file__).with_name("server.py"),
        "--latent",
        args.latent,
    )
    with serving(*scout_command) as scout, serving(*server_command, "--scout", scout) as server:
        print(f"While this runs, the solutions appear at {scout}/", flush=True)
        tables = compare(server, QUICK if args.quick else Plan())
    print(f"\n{tables}\n\nTo see the solutions again: {' '.join(scout_command)}")


if __name__ == "__main__":
    main()
