"""What the report command and the dashboard's routes refuse."""

import httpx
import pytest

from latent_scout.cli import main
from views.checks import KEY


@pytest.mark.parametrize(
    ("key", "arguments", "message"),
    [
        ("", ["run-qmc"], "LATENT_SCOUT_API_KEY"),
        (KEY, ["absent"], "no such study"),
        (KEY, ["run-qmc", "--baseline", "absent"], "baseline: .*no such study"),
        (KEY, ["run-qmc", "--round", "3"], "round: "),
        (KEY, ["run-qmc", "--k", "3"], "needs --baseline"),
        (KEY, ["run-qmc", "run-iid"], "needs --baseline"),
        (KEY, ["run-qmc", "-o", "r.pdf"], r"\.html or \.htm"),
        (KEY, ["run-qmc", "--sessions", "0", "-o", "absent/r.html"], "does not exist"),
    ],
)
def test_a_refused_report_says_why_and_writes_nothing(
    site, tmp_path, monkeypatch, key, arguments, message
):
    monkeypatch.setenv("LATENT_SCOUT_API_KEY", key)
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
        for path in ("studies", "studies/run-qmc", "studies/run-qmc/sessions", "sessions"):
            assert http.get(f"/v1/{path}").status_code == 401
