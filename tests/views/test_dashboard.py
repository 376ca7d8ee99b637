"""The dashboard and the report file, in Chromium."""

import httpx
import pytest
from playwright.sync_api import expect

from latent_scout.cli import main


def sign_in(page, key):
    page.get_by_label("API key").fill(key)
    page.get_by_role("button", name="Open").click()


def card(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title, exact=True))


def check_study_page(page, site):
    expect(page.locator(".big")).to_have_text("2.5×")  # 4 labels in 4 decodes, against 10
    expect(page.locator(".claim")).to_contain_text("fewer decodes")
    expect(page.locator(".hero svg .mark-area path")).to_have_count(2)
    expect(page.locator(".hero svg .mark-rule.role-mark line")).to_have_count(1)
    expect(card(page, "Mean coverage").locator("svg")).to_be_visible()
    expect(card(page, "Diagnosis").locator("li").first).to_be_visible()
    assert set(card(page, "Labels").locator("td:first-child").all_inner_texts()) == {*site.labels}


def check_session_page(page, site):
    expect(page.locator("h1")).to_have_text(f"0 {site.markup}")
    latents = card(page, "Latents")
    points = latents.locator(".role-mark [aria-label*='status: labelled']")
    expect(points).to_have_count(5)
    colours = [point.get_attribute("fill") for point in points.all()]
    assert len(set(colours)) == 4 and colours[1] == colours[4]
    for status in ("pending", "invalid"):
        expect(latents.locator(f".role-mark [aria-label*='status: {status}']")).to_have_count(1)
    expect(latents.locator(".mark-text.role-mark text")).to_have_text([*"0123456"])
    points.first.hover(force=True)
    expect(page.locator("#vg-tooltip-element")).to_contain_text(site.markup)
    credit = card(page, "Worker credit").locator("td").all_inner_texts()
    assert credit == [site.markup, "4", "3", "", "repeater", "2", "0", ""]


def test_a_deep_link_asks_for_the_key_and_leads_to_every_page(page, site):
    page.goto(f"{site.url}/#study=run-qmc&baseline=run-iid")
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("refused")
    sign_in(page, f" {site.key} ")
    check_study_page(page, site)

    page.get_by_label("Saving at k").fill("2")
    page.keyboard.press("Enter")
    expect(page.locator(".big")).to_have_text("2.0×")
    page.get_by_role("button", name="Last").click()
    expect(card(page, "Sessions").locator("tbody tr")).to_have_count(5)
    page.get_by_role("button", name="First").click()
    page.get_by_role("link", name=f"0 {site.markup}", exact=True).click()
    check_session_page(page, site)

    page.get_by_role("link", name="latent-scout").click()
    expect(page.locator("h1")).to_have_text("run-qmc against run-iid")
    page.get_by_role("link", name="run-iid", exact=True).click()
    page.get_by_role("combobox", name="Baseline").select_option("run-qmc")
    expect(page.locator(".claim")).to_contain_text("a loss")
    expect(page.locator(".warning")).to_contain_text("do not seem to depend on the latent")
    page.goto(f"{site.url}/#study=absent")
    expect(page.get_by_role("alert")).to_contain_text("no such study")


def test_a_page_follows_new_labels_and_outlasts_a_lost_connection(page, site):
    session = site.scout.session("live", study="live", mu=[0], std=[1], strategies=["a", "b"])
    page.clock.install()
    page.goto(f"{site.url}/#session={session.id}")
    sign_in(page, site.key)
    expect(page.locator(".tiles b").first).to_have_text("0 of 2")
    page.context.set_offline(True)
    page.clock.fast_forward(60_000)
    expect(page.get_by_role("status")).to_contain_text("Not live")
    session.label(session.next(1), ["a"])
    page.context.set_offline(False)
    page.clock.fast_forward(60_000)
    expect(page.locator(".tiles b").first).to_have_text("1 of 2")


def test_the_report_file_works_offline(page, site, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("LATENT_SCOUT_API_KEY", site.key)
    monkeypatch.chdir(tmp_path)
    main(["report", "run-qmc", "--baseline", "run-iid", "--sessions", "2", "--url", site.url])
    assert "2.5× the decodes" in capsys.readouterr().out
    file = tmp_path / "run-qmc.html"
    assert site.key not in file.read_text(encoding="utf-8")
    page.context.set_offline(True)
    page.goto(file.as_uri())
    check_study_page(page, site)
    expect(card(page, "Sessions")).to_contain_text("2 of 30 sessions")
    card(page, "Sessions").get_by_role("link").first.click()
    check_session_page(page, site)


@pytest.mark.parametrize(
    ("key", "arguments", "message"),
    [
        (False, ["run-qmc"], "LATENT_SCOUT_API_KEY"),
        (True, ["absent"], "study: there is no such study"),
        (True, ["run-qmc", "--baseline", "absent"], "baseline: there is no such study"),
        (True, ["run-qmc", "--round", "3"], "that round"),
        (True, ["run-qmc", "--k", "3"], "needs --baseline"),
        (True, ["run-qmc", "-o", "absent/r.html"], "does not exist"),
    ],
)
def test_a_refused_report_says_why_and_writes_nothing(
    site, tmp_path, monkeypatch, key, arguments, message
):
    monkeypatch.setenv("LATENT_SCOUT_API_KEY", site.key if key else "")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match=message):
        main(["report", *arguments, "--url", site.url])
    assert list(tmp_path.iterdir()) == []


def test_only_the_empty_shell_is_open(site):
    with httpx.Client(base_url=site.url, verify=False) as http:
        shell = http.get("/", headers={"Accept-Encoding": "identity"})
        assert "script-src 'self';" in shell.headers["content-security-policy"]
        assert shell.text == http.get("/").text and "run-qmc" not in shell.text
        assert http.get("/", headers={"If-None-Match": shell.headers["etag"]}).status_code == 304
        for path in ("studies", "studies/run-qmc", f"sessions/{site.session.id}/latents"):
            assert http.get(f"/v1/{path}").status_code == 401
