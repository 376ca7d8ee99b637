"""The two distributions, built and then run from outside the checkout."""

import os
import re
import subprocess
import sys
import zipfile
from importlib.metadata import distributions
from pathlib import Path

from latent_scout.lab.local_server import LocalServer

ROOT = Path(__file__).parents[2]


def unpacked_wheel(source, folder):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def test_the_wheels_hold_every_file_and_talk_to_each_other(tmp_path, monkeypatch):
    server_site = unpacked_wheel(ROOT, tmp_path / "server")
    client_site = unpacked_wheel(ROOT / "clients/python", tmp_path / "client")
    sources = [p for p in (ROOT / "app").rglob("*.*") if "__pycache__" not in p.parts]
    assert all((server_site / path.relative_to(ROOT / "app")).exists() for path in sources)
    assert (server_site / "latent_scout_client/py.typed").exists()
    [client] = distributions(path=[str(client_site)])
    assert [re.match(r"\w+", need)[0] for need in client.requires] == ["httpx", "numpy"]

    script = f"""
import sys
import latent_scout_client
assert latent_scout_client.__file__.startswith({str(client_site)!r})
with latent_scout_client.Client(sys.argv[1]) as scout:
    assert scout.session(mu=[0, 0], std=[1, 1]).next(3).z.shape == (3, 2)
assert not {{"fastapi", "latent_scout", "scipy", "torch"}} & sys.modules.keys()
"""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(server_site))
    with LocalServer() as server:
        env = os.environ | {"PYTHONPATH": str(client_site)}
        subprocess.run([sys.executable, "-c", script, server.url], env=env, check=True)
