"""Methods from other packages, really installed."""

import os
import re
import subprocess
import sys
from pathlib import Path

import httpx
import numpy as np
import pytest

from latent_scout.lab.local_server import LocalServer
from latent_scout_client import APIError, Client, ConflictError
from rest import refused

HERE = Path(__file__).parent
ROUTER = {"mu": [0, 0], "std": 1}
FAULTY = ("counting", "wide", "nan", "bare", "raising", "vandal", "odd", "absent")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    page = (HERE.parents[1] / "docs/own-method.md").read_text("utf-8")
    for name, code in re.findall(r'```\w+ title="(.*?)"\n(.*?)```', page, re.DOTALL):
        (source / name).write_text(code, "utf-8")
    install = ["install", "-q", "--no-index", "--no-build-isolation", "--target", site, source]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    (info := site / "faulty-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: faulty\nVersion: 1\n")
    entries = [f"{name} = faulty_methods:{name.upper()}" for name in FAULTY]
    (info / "entry_points.txt").write_text("\n".join(["[latent_scout.methods]", *entries]))
    return os.pathsep.join([str(site), str(HERE), os.environ.get("PYTHONPATH", "")])


@pytest.fixture(scope="module")
def server(site):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", site)
        with LocalServer() as server:
            patch.undo()
            yield server


@pytest.fixture
def scout(server):
    with Client(server.url, verify=False) as scout:
        yield scout


def test_the_documented_method(scout):
    session = scout.session(method="mirrored", params={"width": 2}, **ROUTER)
    u = np.concatenate([session.next(3).u, session.next(1).u])
    assert np.array_equal(u[::2], -u[1::2])
    assert not np.array_equal(u[0], u[2])
    with pytest.raises(APIError, match=r"params\.width"):
        session.next(params={"width": 0})


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        ("wide", r"shape \(3, 2\)"),
        ("nan", "finite"),
        ("bare", "must return Draws"),
        ("raising", "ZeroDivisionError"),
        ("vandal", "read-only"),
        ("odd", "serializable"),
        ("absent", "failed to load"),
    ],
)
def test_what_a_method_returns_is_checked(scout, method, cause):
    session = scout.session(method="iid", **ROUTER)
    first = session.next(2)
    with pytest.raises(APIError, match=cause) as error:
        session.next(3, method=method)
    assert error.value.status < 500
    assert np.array_equal([sample.z for sample in session.samples()], first.z)


def test_a_learner_is_fitted_and_draws_outlive_a_fit_that_raises(scout, server, study):
    session = scout.session(study=study, method="counting", **ROUTER)
    first = session.next(32)
    session.label(first, ["fine"] * 32)
    second = session.next(32)
    assert (first.diagnostics[0]["seen"], second.diagnostics[0]["seen"]) == (None, 16)
    session.label(second, ["poison"] * 32)
    for draw in (session.next(), session.next()):
        assert (draw.diagnostics[0]["seen"], draw.model_version) == (None, 0)
        assert "the fit diverged" in draw.notes[0]
    assert "the fit diverged" in server.log.read_text()
    assert re.search(r"fit_failures_total [1-9]", httpx.get(f"{server.url}/metrics").text)


def test_a_session_outlives_its_method(scout, server, start_server, study, tmp_path):
    draw = scout.study(study).next(["a"], method="mirrored", n=2, **ROUTER)
    url = start_server(store=server.settings["store"]).url
    with Client(url, verify=False) as without:
        handle, session = without.study(study), without.get_session(draw.sessions[0])
        assert handle.label(draw, [["x", "y"]])[0].distinct == 2
        assert without.sessions(study=study)[0]["method"] == "mirrored"
        assert study in [each["name"] for each in without.studies()]
        assert handle.report()["labelled"] == handle.export(tmp_path / "x.csv") == 2
        with pytest.raises(ConflictError, match="mirrored is not installed"):
            session.next()
        bulk = httpx.post(f"{url}/v1/studies/{study}/next", json={"prompts": ["a"]})
        assert "mirrored is not installed" in refused(bulk, 409)
        assert session.next(method="iid").ids == [2]
        session.delete()
        assert without.sessions(study=study) == []
