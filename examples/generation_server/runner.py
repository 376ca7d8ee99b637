"""Runs generated programs against their tests, outside this process."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

Job = tuple[str, tuple[str, ...]]


def passing(jobs: Sequence[Job]) -> list[bool]:
    """For each program and its tests, whether all passed within the limits of sandbox.py."""
    distinct = list(dict.fromkeys(jobs))
    command = [sys.executable, "-I", "-S", Path(__file__).with_name("sandbox.py")]
    # An empty environment, so that the programs see no API key.
    printed = subprocess.check_output(command, input=json.dumps(distinct), text=True, env={})
    verdicts = dict(zip(distinct, json.loads(printed), strict=True))
    return [verdicts[job] for job in jobs]
