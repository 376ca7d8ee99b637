"""The example's two REST hops, on real servers. A rule stands in for the language model."""

import random
import re
import shutil
import socket
import subprocess
import sys
import threading
from itertools import combinations
from pathlib import Path

import httpx
import numpy as np
import pytest
import uvicorn

TOTAL = "total(numbers)"
BODIES = {
    "\n    return sum(numbers)\n```": "no loop",
    "\n    return sum(x for x in numbers)\n": "generator",
    "\n    t = 0\n    for x in numbers:\n        t += x\n    return t\n": "for loop",
    "\n    return 0\n": None,
}


@pytest.fixture(scope="module")
def generator(example):
    class Model:
        def decode(self, prompts, picks):
            return [[pick] for pick in picks]

        def text(self, tokens):
            return list(BODIES)[tokens[0]]

    solver = example("solver").Solver(Model(), example("labels").labellers("labels:strategy"))

    class Quadrants:
        dim, hints = 2, None

        def decode(self, problems, z):
            if problems[0].signature == "product(numbers)":
                raise MemoryError
            return solver.solve(problems, picks=[2 * (x > 0) + (y > 0) for x, y in z])

        def sample(self, problems, temperature, hints):
            self.hints = hints
            return solver.solve(problems, picks=[0] * len(problems))

    return Quadrants()


@pytest.fixture(scope="module")
def scout(example, sqlite_server):
    with example("server").connect(sqlite_server.url) as client:
        yield client


@pytest.fixture(scope="module")
def generation(example, generator, scout):
    problems = example("problems")
    app = example("server").create_app(
        generator, problems.load(problems.FIT, problems.MEASURE), scout
    )
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with httpx.Client(base_url=url, timeout=60) as client:
            yield client
        server.should_exit = True
        thread.join()


def session_of(scout, study, prompt=TOTAL):
    (session,) = scout.get("/v1/sessions", params={"study": study, "prompt": prompt}).json()[
        "sessions"
    ]
    return f"/v1/sessions/{session['id']}"


def test_each_solution_is_stored_and_labelled_against_its_own_latent(generation, scout, study):
    ask = {
        "prompts": ["largest(numbers)", TOTAL],
        "n": 16,
        "study": study,
        "method": "qmc",
        "seed": 1,
    }
    first, second = (generation.post("/generate", json=ask).json() for _ in range(2))
    samples = scout.get(f"{session_of(scout, study)}/samples").json()["samples"]
    for sample, solution in zip(
        samples, first["solutions"][1] + second["solutions"][1], strict=True
    ):
        body = list(BODIES)[2 * (sample["z"][0] > 0) + (sample["z"][1] > 0)]
        assert sample["output"] == solution["output"] == f"def {TOTAL}:{body}".rstrip("`\n")
        assert sample["label"] == solution["strategy"] == BODIES[body]
    assert [row["distinct"] for row in second["coverage"]] == [0, 3]


def test_hints_go_on_in_turn_across_requests(example, generation, generator, study):
    ask = {"prompts": [TOTAL], "n": 3, "study": study, "temperature": 1, "hints": True}
    for _ in range(2):
        generation.post("/generate", json=ask).raise_for_status()
    assert generator.hints == list(example("problems").HINTS[3:6])


def test_a_crash_of_the_model_leaves_no_sample_pending(generation, scout, study):
    ask = {"prompts": ["product(numbers)"], "study": study}
    assert generation.post("/generate", json=ask, headers={"connection": "close"}).is_server_error
    coverage = scout.get(f"{session_of(scout, study, 'product(numbers)')}/coverage").json()
    assert (coverage["failed"], coverage["pending"], coverage["labelled"]) == (4, 0, 0)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"method": "best"}, "must be one of"),
        ({"prompts": ["f()"]}, "f()"),
        ({"hints": True}, "temperature"),
    ],
)
def test_a_refusal_names_its_cause(generation, study, wrong, cause):
    reply = generation.post("/generate", json={"prompts": [TOTAL], "study": study} | wrong)
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]


def test_the_request_on_the_page(example, generation, needs):
    needs(shutil.which("curl"), "curl")
    page = Path(example("server").__file__).with_name("README.md").read_text("utf-8")
    [command] = re.findall(r"^curl .*?'$", page, re.DOTALL | re.MULTILINE)
    command = command.replace("localhost:8001", str(generation.base_url))
    assert f"def {TOTAL}:" in subprocess.check_output(["bash", "-c", command], text=True)


def test_the_comparison_has_a_row_for_each_sampler(example, generation, monkeypatch):
    compare, problems = example("compare"), example("problems")
    [total] = [p for p in problems.load(problems.FIT, problems.MEASURE) if p.signature == TOTAL]
    monkeypatch.setattr(problems, "load", lambda path: [total])
    plan = compare.Plan(1, 1, 2, (0.5, 1.0), (8, 32), (16,), ("qmc",), ("strategy",))
    strategies = compare.compare(str(generation.base_url), plan).split("\n\n")[0]
    rows = {name: cells for name, *cells in map(re.compile("  +").split, strategies.splitlines())}
    assert rows["temperature 0.5"][2] == "1.00 ± 0.00"
    assert rows["latent, qmc"][2:] == ["3.00 ± 0.00", ">2× (>2 to >2)", ">1× (>1 to >1)"]
    assert {"temperature 0.5, named approach", "latent, guided by strategy, warm"} < set(rows)


def test_the_expected_count_is_the_mean_over_all_subsets(example):
    labels = random.Random(0).choices(["a", "a", "b", "c", None], k=9)
    [curve] = example("table").expected([[{"strategy": label} for label in labels]], "strategy")
    means = [np.mean([len(set(c) - {None}) for c in combinations(labels, k)]) for k in range(1, 10)]
    assert curve == pytest.approx(means)


def test_named_approaches_keep_their_turns(example):
    row = [{"strategy": label} for label in "abcdefgh" * 2]
    assert example("table").in_turn([row], "strategy").tolist() == [[*range(1, 9), *[8] * 8]]


def test_the_saving_is_against_the_best_curve_and_never_extrapolated(example):
    saving, curves = example("table").saving, [np.array([[1, 1.5, 2, 2.2]]), np.array([[1, 2.0]])]
    assert saving(np.array([[1.5]]), curves, 1) == 1.5
    assert saving(np.array([[2.1]]), curves, 2) == pytest.approx(1.75)
    assert saving(np.array([[2.3]]), curves, 2) == np.inf


def test_a_server_is_waited_for_unless_it_exits(example, tmp_path):
    command = (sys.executable, "-m", "latent_scout", "serve", "--store", tmp_path / "example.db")
    serving = example("run").serving
    with serving(*command) as url:
        assert httpx.get(f"{url}/healthz").is_success
    with pytest.raises(SystemExit, match="did not start"), serving(sys.executable, "-c", ""):
        pass
