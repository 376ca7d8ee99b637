"""Print a pyproject.toml's run-time requirements, each held to the oldest version it allows."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads(Path(sys.argv[1]).read_text())["project"]
postgres = project.get("optional-dependencies", {}).get("postgres", [])
for requirement in project["dependencies"] + postgres:
    bound = re.match(r"(.+)>=([\d.]+)", requirement)
    if bound is None:
        sys.exit(f"Give {requirement} a lower bound")
    print(f"{bound[1]}=={bound[2]}")
