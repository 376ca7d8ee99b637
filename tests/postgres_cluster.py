"""A private PostgreSQL for the tests, from whichever server programs this machine has."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from latent_scout.lab.local_server import free_port


def find_programs():
    on_path = shutil.which("pg_ctl")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    return found[-1].resolve().parent if found else None


def _signal_each(processes, act):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            act(process)


class Cluster:
    def __init__(self, fsync=True):
        """Without fsync, commits still survive `crash`, and it restarts several times faster."""
        self.fsync = fsync
        self.programs, self.port = find_programs(), free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="latent-scout-postgres-"))
        self.user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)

    def __enter__(self):
        self._run("initdb", "--no-sync", "-U", "scout", "-A", "trust", "-E", "UTF8", "--locale=C")
        self.start()
        return self

    def __exit__(self, *error):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.crash()
        # Each database is 300 files, which can take a second to remove. Nothing need wait for that.
        os.posix_spawnp("rm", ["rm", "-rf", self.folder], os.environ)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync={self.fsync}"
        self._run("pg_ctl", "start", "-w", "-l", self.folder / "log", "-o", options)

    def crash(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    def postmaster(self):
        return psutil.Process(int((self.folder / "data" / "postmaster.pid").read_text().split()[0]))

    @contextmanager
    def frozen(self):
        """Its processes stop, while the kernel goes on accepting connections and data for them."""
        postmaster = self.postmaster()
        postmaster.suspend()
        processes = [postmaster, *postmaster.children()]
        _signal_each(processes, psutil.Process.suspend)
        try:
            yield
        finally:
            _signal_each(processes, psutil.Process.resume)

    def new_database(self):
        name, server = f"test_{uuid.uuid4().hex}", f"postgresql://scout@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd="/", check=True, stdout=subprocess.DEVNULL)
