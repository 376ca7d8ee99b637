"""A session's latents in the plane where their labels differ most."""

from collections.abc import Callable
from typing import Any

import numpy as np

from latent_scout.errors import NotFound
from latent_scout.log import replay
from latent_scout.log.describing import status_of
from latent_scout.log.renames import renames_of
from latent_scout.log.round import Round
from latent_scout.sampling.base import Evidence
from latent_scout.sampling.guided import label_directions
from latent_scout.store import reads
from latent_scout.store.base import Database

MOST_POINTS = 1000


def session_plane(
    db: Database, session_id: str, number: int | None, of_study: Callable[[str], np.ndarray]
) -> dict[str, Any]:
    """`of_study` gives a study's dim × 2 directions."""
    head = reads.heads(db, [session_id]).get(session_id)
    if head is None:
        raise NotFound("There is no such session. GET /v1/sessions lists them")
    place = head.key, head.round if number is None else number
    renames = renames_of(db, reads.study(db, head.study)) if head.study else {}
    round = replay.load_whole(db, Round, [place], renames).get(place)
    if round is None:
        raise NotFound(f"there is no such round; the current one is {head.round}", "round")
    [row] = reads.sessions(db, [head.key])
    ids = range(round.first_id, round.next_id)[:MOST_POINTS]
    z = round.router.to_z(round.u_of(ids))
    if row.dim <= 2:
        source, directions = "coordinates", np.eye(row.dim, 2)
    elif row.study is None:
        source, directions = "session", label_directions(_own_evidence(round, ids, z))
    else:
        source, directions = "study", of_study(row.study)
    # A direction's sign is arbitrary. Fixing it stops a live plot from flipping.
    largest = directions[np.abs(directions).argmax(axis=0), [0, 1]]
    xy = z @ (directions * np.sign(largest))
    points = [
        {
            "id": sample_id,
            "x": x,
            "y": y,
            "label": " + ".join(round.tally.labels.get(sample_id, ())) or None,
            "status": status_of(round, sample_id),
        }
        for sample_id, (x, y) in zip(ids, xy.tolist(), strict=True)
    ]
    return {"round": round.number, "total": round.tally.issued, "axes": source, "points": points}


def _own_evidence(round: Round, ids: range, z: np.ndarray) -> Evidence:
    known = round.tally.labels
    rows = [row for row, sample_id in enumerate(ids) if sample_id in known]
    u = round.router.pad(round.u_of(ids))
    return Evidence(
        z[rows].astype(np.float32),
        u[rows].astype(np.float32),
        [known[ids[row]] for row in rows],
        np.zeros(len(rows), int),
    )
