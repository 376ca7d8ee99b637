"""A real browser, and one server with an API key that holds a few small studies."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from latent_scout.lab.local_server import LocalServer
from latent_scout_client import Client
from views.checks import KEY, LABELS, MARKUP, PREAMBLE, STRATEGIES

expect.set_options(timeout=20_000)


def add_runs(scout):
    """The qmc runs find a label with each decode, and the iid run with every third."""
    prompts = [f"{i} {MARKUP}" for i in range(30)]
    for seed, (name, repeats) in enumerate({"iid": 3, "qmc-again": 1, "qmc": 1}.items()):
        study = scout.study(f"run-{name}")
        options = {"n": 4 * repeats, "method": name[:3], "worker": MARKUP, "seed": seed}
        draw = study.next(prompts, mu=np.zeros(5), std=1, **options)
        study.label(draw, [np.repeat(LABELS, repeats).tolist()] * 30)
    session = scout.get_session(draw.sessions[0])
    late = session.next(3, worker="repeater")
    outputs = [f"if x:\n    {MARKUP}", "a syntax error"]
    session.label(late.ids[:2], [LABELS[1], None], outputs=outputs, scores=[0.5, None])


def add_training(scout):
    """It collapses in round 5. Task 7 has no valid label then, and task 9 has samples pending."""
    study = scout.study("training")
    prompts = [f"{PREAMBLE}Solve task {i} with care" for i in range(30)]
    rows = {0: [*STRATEGIES, "Loop"], 3: [*STRATEGIES, None], 5: ["loop", "loop", "loop", "Loop"]}
    for round, row in rows.items():
        options = {"n": 4, "method": "iid", "round": round, "strategies": STRATEGIES}
        chosen = prompts[10:] if round == 3 else prompts
        draw = study.next(chosen, mu=np.zeros(3), std=1, **options)
        labels = [[None] * 4 if (round, i) == (5, 7) else row for i in range(len(chosen))]
        labels = [["loop"] * 4 if round == 5 and i > 7 else own for i, own in enumerate(labels)]
        outputs = [[f"try {j} of round {round}" for j in range(4)]] * len(chosen)
        study.label(draw, labels, outputs=outputs, scores=[[1, 3, 2, 0]] * len(chosen))
    study.next(prompts[9:10], n=2)


@pytest.fixture(scope="session")
def site():
    with (
        LocalServer(api_key=KEY) as server,
        Client(server.url, api_key=KEY, verify=False) as server.scout,
    ):
        add_runs(server.scout)
        add_training(server.scout)
        yield server


@pytest.fixture(scope="module")  # Playwright's event loop must not outlive these tests
def browser(needs):
    names = "chromium", "chromium-browser", "google-chrome"
    program = needs(next(filter(None, map(shutil.which, names)), None), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """Afterwards, no script may have failed, no markup have run, and no other host been asked."""
    page, errors, requests = browser.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    assert [error for error in errors if "Failed to load resource" not in error] == []
    assert [url for url in requests if not url.startswith(("http://127.0.0.1:", "file:"))] == []
    assert page.evaluate("window.ran") is None
    assert page.locator("img").count() == 0
    page.close()
