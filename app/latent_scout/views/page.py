"""The one page, as the dashboard's empty shell or as a report that holds its own data."""

import base64
import hashlib
import json
import subprocess
import sys
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

from latent_scout.errors import Unavailable

_WEB = Path(__file__).parent / "web"
# Vega and its tooltips set styles inline.
_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
    "form-action 'none'"
)
DASHBOARD_POLICY = f"{_POLICY}; script-src 'self'; connect-src 'self'; frame-ancestors 'none'"


@cache
def dashboard_shell() -> bytes:
    # Relative addresses also work where a proxy serves the dashboard under a prefix.
    return _page("", '<script src="static/dashboard.js"></script>').encode()


@cache
def dashboard_script() -> bytes:
    return _script("live/*.js", "live.js").encode()


@cache
def charts() -> bytes:
    """Altair and the bundler take 200 MB, which a child process gives back."""
    command = [sys.executable, "-P", "-m", "latent_scout.views.chart_script"]
    child = subprocess.run(command, capture_output=True)
    if child.returncode:
        cause = RuntimeError(child.stderr.decode(errors="replace"))
        raise Unavailable("The figures could not be built. The log has the cause") from cause
    return child.stdout


def report_page(saved: dict[str, Any]) -> str:
    """`saved` has the replies that web/saved.js shows. The page makes no request."""
    scripts = charts().decode(), _script("saved.js")
    allowed = " ".join(f"'sha256-{_digest(script)}'" for script in scripts)
    policy = (
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}; script-src {allowed}">'
    )
    data = json.dumps(saved).replace("<", "\\u003c")  # so that no label can end the element
    body = f'<script id="saved" type="application/json">{data}</script>'
    return _page(policy, body + "".join(f"<script>{script}</script>" for script in scripts))


def _page(head: str, scripts: str) -> str:
    shell = Template(_read("page.html"))
    return shell.substitute(head=head, style=_read("style/*.css"), scripts=scripts)


def _script(*own: str) -> str:
    # The text helpers come first, since other files name them in their constants.
    return '"use strict";\n' + _read("text.js", "shared/*.js", *own)


def _read(*patterns: str) -> str:
    paths = (path for pattern in patterns for path in sorted(_WEB.glob(pattern)))
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def _digest(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
