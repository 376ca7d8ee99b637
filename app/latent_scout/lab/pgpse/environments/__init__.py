"""Environments by name, by group or from a user's map file."""

from pathlib import Path

from latent_scout.errors import InvalidInput
from latent_scout.lab.pgpse.environments.grids import grid_world, read_map
from latent_scout.lab.pgpse.environments.maps import MAPS
from latent_scout.lab.pgpse.environments.public import MINIGRID, TOY_TEXT, public_task
from latent_scout.lab.pgpse.environments.table import Environment

PUBLIC = TOY_TEXT + MINIGRID
GROUPS = {
    "controlled": ["open-field", "bottleneck", "branching", "stochastic-loops"],
    "public": PUBLIC,
}


def load_environment(name: str, slip: float | None = None) -> Environment:
    """`slip` replaces a map's own; a map from a file has none of its own."""
    if name in MAPS:
        text, horizon, usual_slip = MAPS[name]
        return grid_world(name, text, horizon, usual_slip if slip is None else slip)
    if name in PUBLIC:
        if slip is not None:
            raise InvalidInput(f"{name} has its own dynamics; leave this option out", "--slip")
        return public_task(name)
    if Path(name).exists():
        return read_map(Path(name), slip or 0.0)
    known = ", ".join([*MAPS, *PUBLIC, *GROUPS])
    raise InvalidInput(f"{name!r} is neither a map file nor one of: {known}", "--env")
