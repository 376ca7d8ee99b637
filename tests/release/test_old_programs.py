"""A program for release 0.1.0 keeps working, whether or not its client is upgraded too."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
CLIENTS = {"released": HERE / "client.zip", "present": HERE.parents[1] / "clients/python"}


@pytest.mark.parametrize("client", CLIENTS)
def test_a_program_that_follows_its_manual(client, sqlite_server, study, tmp_path):
    # `make test-lowest` names a folder with the oldest httpx and NumPy that the client allows.
    path = f"{CLIENTS[client]}{os.pathsep}{os.environ.get('CLIENT_PACKAGES', '')}"
    command = [sys.executable, HERE / "old_program.py", sqlite_server.url, study, CLIENTS[client]]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": path}, check=True)
