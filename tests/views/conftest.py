"""A real browser, and one server with an API key that holds two small studies."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from latent_scout.lab.local_server import LocalServer
from latent_scout_client import Client

KEY = "key-of-the-views-tests"
MARKUP = "</script><img src=x onerror=window.ran=1><script>window.ran=1</script><!--"
# Besides markup, names that JavaScript's own objects have.
LABELS = [MARKUP, "__proto__", "constructor", "a & 'b' $c 策略"]

expect.set_options(timeout=20_000)


class Site:
    key, markup, labels = KEY, MARKUP, LABELS

    def __init__(self, server):
        self.url = server.url
        self.scout = Client(server.url, api_key=KEY, verify=False)
        prompts = [f"{i} {MARKUP}" for i in range(30)]
        router = {"mu": np.zeros((30, 5)), "std": np.ones((30, 5))}
        # "run-qmc" finds a label with each decode, and "run-iid" with every third.
        for method, repeats in (("iid", 3), ("qmc", 1)):
            study = self.scout.study(f"run-{method}")
            draw = study.next(
                prompts, **router, n=4 * repeats, method=method, worker=MARKUP, seed=0
            )
            study.label(draw, [np.repeat(LABELS, repeats).tolist()] * 30)
        self.session = self.scout.get_session(draw.sessions[0])
        late = self.session.next(3, worker="repeater")
        self.session.label(late.ids[:2], [LABELS[1], None])


@pytest.fixture(scope="session")
def site():
    with LocalServer(api_key=KEY) as server:
        yield Site(server)


@pytest.fixture(scope="module")  # Playwright's event loop must not outlive these tests
def browser(needs):
    names = "chromium", "chromium-browser", "google-chrome"
    program = needs(next(filter(None, map(shutil.which, names)), None), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, site):
    """Afterwards, no script may have failed, no markup have run, and nothing else been asked."""
    page, errors, requests = browser.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    assert [error for error in errors if "Failed to load resource" not in error] == []
    assert [url for url in requests if not url.startswith((site.url, "file:"))] == []
    assert page.evaluate("window.ran") is None
    assert page.locator("img").count() == 0
    page.close()
