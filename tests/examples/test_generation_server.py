"""The example's two REST hops, on real servers. A rule stands in for the language model."""

import socket
import threading
from importlib import import_module
from pathlib import Path

import httpx
import pytest
import uvicorn

EXAMPLE = Path(__file__).parents[2] / "examples" / "generation_server"


class Compass:
    def router(self, prompt):
        return [0.0, 0.0], [1.0, 1.0]

    def generate(self, prompt, z):
        if prompt == "crash":
            raise MemoryError
        return [" Ferry." if x > 1.5 else " a train, and" if y > -1 else " the way" for x, y in z]


@pytest.fixture(scope="module")
def example():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(EXAMPLE)
        yield import_module


@pytest.fixture(scope="module")
def scout(example, sqlite_server):
    with example("server").connect(sqlite_server.url) as client:
        yield client


@pytest.fixture(scope="module")
def generation(example, scout):
    app = example("server").create_app(Compass(), scout)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        with httpx.Client(base_url=f"http://127.0.0.1:{listener.getsockname()[1]}") as client:
            yield client
        server.should_exit = True
        thread.join()


def session_of(scout, study):
    (session,) = scout.get("/v1/sessions", params={"study": study}).json()["sessions"]
    return f"/v1/sessions/{session['id']}"


def test_each_text_is_labelled_against_its_own_latent(generation, scout, study):
    ask = {"prompt": "p", "n": 32, "study": study, "method": "iid", "seed": 1}
    first, second = (generation.post("/generate", json=ask).json() for _ in range(2))
    samples = scout.get(f"{session_of(scout, study)}/samples").json()["samples"]
    assert Compass().generate("p", [s["z"] for s in samples]) == first["texts"] + second["texts"]
    assert [sample["label"] for sample in samples] == first["labels"] + second["labels"]
    assert {sample["label"] for sample in samples} == {"ship", "train", None}
    assert second["coverage"]["labelled"] == 64


def test_a_crash_of_the_model_leaves_no_sample_pending(generation, scout, study):
    ask = {"prompt": "crash", "study": study}
    assert generation.post("/generate", json=ask, headers={"connection": "close"}).is_server_error
    coverage = scout.get(f"{session_of(scout, study)}/coverage").json()
    assert (coverage["failed"], coverage["pending"], coverage["labelled"]) == (4, 0, 0)


def test_a_refusal_reaches_the_caller(generation, study):
    reply = generation.post("/generate", json={"prompt": "p", "study": study, "method": "best"})
    assert reply.status_code == 422
    assert "must be one of" in reply.json()["detail"]


def test_the_comparison_runs(example, generation, sqlite_server, monkeypatch, capsys):
    compare = example("compare")
    monkeypatch.setattr(compare, "PROMPTS", compare.PROMPTS[:4])
    urls = ["--url", str(generation.base_url), "--scout", sqlite_server.url]
    monkeypatch.setattr("sys.argv", ["compare.py", *urls, "--repeats", "1", "--reference", "70"])
    compare.main()
    printed = capsys.readouterr().out
    assert "-iid: " in printed and "-guided-1: " in printed and "labels a prompt" in printed
