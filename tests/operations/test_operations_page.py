"""The commands on docs/operations.md that need no other machine."""

import re
import shlex
from pathlib import Path

import latent_scout
from latent_scout.cli import main
from latent_scout.settings import Settings

PAGE = (Path(__file__).parents[2] / "docs/operations.md").read_text("utf-8")


def test_its_commands_run_on_a_store_that_is_in_use(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with latent_scout.local("latent-scout.db") as scout:
        session = scout.session(mu=[0], std=[1], method="iid")
        for line in "".join(re.findall(r"```bash\n(.*?)```", PAGE, re.DOTALL)).splitlines():
            main(shlex.split(line)[1:])
        with latent_scout.local("restored.db") as restored:
            assert restored.get_session(session.id).next().z == session.next().z


def test_it_lists_every_setting_but_the_limits():
    assert not [n for n in Settings.model_fields if f"`{n}`" not in PAGE and "max_" not in n]
