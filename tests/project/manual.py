"""Follows a page of the manual as its reader would: every fenced block, from top to bottom."""

import re
import shlex
import subprocess
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

from latent_scout.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [
    path.relative_to(ROOT).as_posix()
    for pattern in ("*.md", "docs/*.md", "examples/*/*.md")
    for path in sorted(ROOT.glob(pattern))
]
FENCE = re.compile(r"^ *```(.*)\n((?s:.*?))^ *```$", re.MULTILINE)
URL = "http://127.0.0.1:8000"

# How the commands begin that cannot run in a test.
CANNOT_RUN = {
    "make ": "downloads packages, or a model",
    "pip install": "downloads packages",
    "docker compose": "needs Docker",
    "export ": "sets up Docker, or another host",
    "latent-scout serve --host 0.0.0.0": "needs another host",
    "python -m latent_scout.lab.sequences.train": "needs torch",
    "cd examples/generation_server": "leads to fit.py",
    "python fit.py": "downloads a model",
}
# Appended to a long job, to make it a short one.
SMALLER = {
    "latent-scout evaluate": "--repeats 2 --prompts 2 --budget 4 --reference 16",
    "latent-scout pgpse": "--seeds 2 --updates 2",
    "python -m latent_scout.lab.sequences.measure": "one-model",
}
REMOTE = {"studies", "export", "import", "delete", "prune", "report"}


def text_of(page):
    return (ROOT / page).read_text("utf-8")


class Reader:
    """`names` holds the Python snippets' variables, and `printed` the last script's output."""

    def __init__(self, start_server):
        self.start_server = start_server
        self.url = None
        self.names = {}
        self.printed = None

    def follow(self, page, but=()):
        for info, code in FENCE.findall(text_of(page)):
            if not code.startswith(but):
                self.run_block(info, code)

    def run_block(self, info, code):
        if title := re.search(r'title="(.*)"', info):
            Path(title[1]).write_text(code, "utf-8")
        elif info == "python":
            exec(code.replace(URL, self.served()) if URL in code else code, self.names)
        elif info in ("sh", "bash") and "curl " in code:
            script = ["bash", "-euo", "pipefail", "-c", code.replace(URL, self.served())]
            self.printed = subprocess.check_output(script, text=True)
        elif info in ("sh", "bash"):
            for line in code.replace("\\\n", "").splitlines():
                if line.strip() and not line.startswith(tuple(CANNOT_RUN)):
                    self.run_command(line)
        else:
            raise AssertionError(f"Nothing runs this block:\n```{info}\n{code}```")

    def run_command(self, line):
        more = [options for start, options in SMALLER.items() if line.startswith(start)]
        match shlex.split(line, comments=True) + "".join(more).split():
            case ["latent-scout", "serve", "--store", store]:
                self.url = self.start_server(store=store).url
            case ["latent-scout", command, *words]:
                remote = command in REMOTE and "--store" not in words
                main([command, *words, *(["--url", self.served()] if remote else [])])
            case ["python", "-m", module, *words]:
                with patch("sys.argv", [module, *words]):
                    import_module(module).main()
            case _:
                raise AssertionError(f"Nothing runs this command: {line}")

    def served(self):
        assert self.url, "The page needs a server, and its test gave it none."
        return self.url
