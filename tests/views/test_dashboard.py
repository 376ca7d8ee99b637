"""The dashboard and the report file, in Chromium."""

import shutil
import signal
import subprocess

import pytest
from playwright.sync_api import expect

from latent_scout.cli import main
from latent_scout.lab.local_server import free_port
from replicas.callers import eventually
from views import checks
from views.checks import KEY, MARKUP, card, fact, session_rows

NGINX = """
pid nginx.pid; daemon off; events {}
http {
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
  scgi_temp_path .;
  server { listen 127.0.0.1:%d; location /scout/ { proxy_pass %s/; proxy_buffering off; } }
}
"""


def sign_in(page, key=KEY):
    page.get_by_label("API key").fill(key)
    page.get_by_role("button", name="Open").click()


@pytest.fixture
def save(site, page, tmp_path, monkeypatch):
    """save(*arguments) writes a report, and opens it with no network."""
    monkeypatch.setenv("LATENT_SCOUT_API_KEY", KEY)

    def save(*arguments):
        file = tmp_path / f"{len(arguments)}.html"
        main(["report", *arguments, "--url", site.url, "-o", str(file)])
        assert KEY not in file.read_text(encoding="utf-8")
        page.context.set_offline(True)
        page.goto(file.as_uri())

    return save


def test_a_deep_link_asks_for_the_key_and_leads_to_every_page(page, site):
    page.goto(f"{site.url}/#study=run-qmc&baseline=run-iid")
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("refused")
    sign_in(page, f" {KEY} ")
    checks.check_comparison(page)
    page.get_by_label("Add a run to the study").select_option("run-qmc-again")
    expect(fact(page, "Independent runs")).to_have_text("2 against 1")

    page.get_by_label("Saving at k").fill("0")
    expect(page.get_by_role("alert")).to_contain_text("a whole number of decodes")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("ArrowUp")
    expect(page.locator(".big")).to_have_text("2.0×")
    expect(page.get_by_label("Saving at k")).to_be_focused()
    page.get_by_role("button", name="Last").click()
    expect(session_rows(page)).to_have_count(5)
    page.get_by_role("button", name="First").click()
    page.get_by_role("link", name=f"0 {MARKUP}", exact=True).click()
    checks.check_session_page(page)

    page.get_by_role("link", name="latent-scout").click()
    expect(page.locator("h1")).to_have_text("run-qmc against run-iid")
    studies = card(page, "Studies").locator("td:first-child")
    expect(studies).to_have_text(["training", "run-qmc", "run-qmc-again", "run-iid"])
    studies.last.get_by_role("link").click()
    page.get_by_role("combobox", name="Baseline", exact=True).select_option("run-qmc")
    page.get_by_label("Saving at k").fill("4")
    expect(page.locator(".claim")).to_contain_text("a loss")
    expect(page.locator(".warning")).to_contain_text("do not seem to depend on the latent")
    checks.check_fits_a_phone(page)
    page.goto(f"{site.url}/#study=absent")
    expect(page.get_by_role("alert")).to_have_text("There is no study called “absent”.")


def test_a_collapse_leads_to_its_sessions_and_no_round_is_a_dead_end(page, site):
    page.goto(f"{site.url}/#study=training")
    sign_in(page)
    checks.check_what_went_wrong(page)

    round = page.get_by_label("Round", exact=True)
    round.fill("4")
    expect(page.get_by_role("alert")).to_be_visible()
    page.get_by_role("link", name="Show the latest round").click()
    expect(round).to_have_value("")
    page.get_by_role("button", name="Earlier").click()
    expect(page.get_by_role("heading", name="Round 3")).to_be_visible()
    expect(session_rows(page)).to_have_count(20)
    page.locator(".trend [aria-label*='prompts: 30']").first.click(force=True)
    expect(round).to_have_value("0")

    baseline = page.get_by_role("combobox", name="Baseline", exact=True)
    baseline.select_option("training")
    expect(page.get_by_label("Baseline's round")).to_have_value("0")
    baseline.select_option("run-iid")
    expect(page.get_by_label("Baseline's round")).to_have_value("")


def test_a_report_has_the_same_views_offline(page, save, capsys):
    save("run-qmc", "run-qmc-again", "--baseline", "run-iid", "--sessions", "2")
    assert "2.5× the decodes" in capsys.readouterr().out
    checks.check_comparison(page)
    expect(fact(page, "Independent runs")).to_have_text("2 against 1")
    expect(page.locator("main")).to_contain_text("2 of 30 sessions")
    session_rows(page).get_by_role("link").first.click()
    checks.check_session_page(page)
    save("training", "--sessions", "30")
    checks.check_what_went_wrong(page)


def test_a_report_of_one_round_keeps_to_it(page, save):
    save("training", "--round", "3", "--sessions", "2")
    expect(page.locator("main")).to_contain_text("2 of 20 sessions")
    expect(session_rows(page).locator("[data-title=Coverage]")).to_have_text(["3 of 3"] * 2)
    session_rows(page).get_by_role("link", name="10 with care").click()
    expect(card(page, "recursion")).to_contain_text("try 1 of round 3")


@pytest.fixture
def behind_nginx(start_server, needs, tmp_path):
    """An empty server, and its address under a proxy's prefix."""
    nginx = needs(shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin"), "nginx")
    server, port = start_server(), free_port()
    (tmp_path / "nginx.conf").write_text(NGINX % (port, server.url))
    with subprocess.Popen([nginx, "-e", "stderr", "-p", tmp_path, "-c", "nginx.conf"]) as proxy:
        eventually(lambda: (tmp_path / "nginx.pid").exists())
        yield server, f"http://127.0.0.1:{port}/scout"
        server.process.send_signal(signal.SIGCONT)
        proxy.terminate()


def test_a_first_visit_behind_a_proxy_and_a_server_that_hangs(page, behind_nginx):
    server, url = behind_nginx
    page.clock.install()
    page.goto(url)
    exec(card(page, "No studies yet").locator("pre").inner_text(), {})
    page.clock.fast_forward(30_000)
    page.get_by_role("link", name="my-run").click()
    expect(card(page, "Mean coverage").locator("svg")).to_be_visible()
    status = page.get_by_role("status")
    expect(status).to_have_text("Live")

    server.process.send_signal(signal.SIGSTOP)
    for _ in ("the pause", "the wait for an answer"):
        page.clock.fast_forward(30_000)
    expect(status).to_contain_text("This data is old")
    expect(session_rows(page)).to_have_count(2)
    server.process.send_signal(signal.SIGCONT)
    expect(status).to_have_text("Live")
    server.kill()
    page.clock.fast_forward(30_000)
    expect(status).to_contain_text("502")


def test_the_api_page_works_behind_a_proxy_with_no_internet(page, behind_nginx):
    page.goto(f"{behind_nginx[1]}/docs")
    first = page.locator(".opblock").first
    first.locator(".opblock-summary-control").click()
    first.get_by_role("button", name="Execute").click()
    expect(first.locator(".live-responses-table tbody .response-col_status")).to_have_text("201")
