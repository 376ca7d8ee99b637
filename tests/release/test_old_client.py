"""People install the client alone, so the client of release 0.1.0 works with every later server."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def test_a_program_that_follows_its_manual(sqlite_server, study, tmp_path):
    command = [sys.executable, HERE / "old_client_program.py", sqlite_server.url, study]
    environment = os.environ | {"PYTHONPATH": str(HERE / "client.zip")}
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
