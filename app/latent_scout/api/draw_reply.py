"""The replies of the two `next` routes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson

from latent_scout.api.arrays import render
from latent_scout.api.bodies import DrawBody
from latent_scout.api.replies import Json
from latent_scout.sessions.drawing import diagnostics_of
from latent_scout.sessions.reading import latest_latents
from latent_scout.sessions.session import Outcome


def single_draw(outcome: Outcome, body: DrawBody) -> Json:
    batch, (u, z) = outcome.round.batches[-1], latest_latents(outcome)
    return Json(
        {
            "ids": list(batch.ids),
            "round": outcome.round.number,
            "diagnostics": diagnostics_of(batch, u),
            **_common(outcome, batch.method, u, z, body),
        }
    )


def bulk_draw(outcomes: Sequence[Outcome], body: DrawBody) -> Json:
    u, z = np.empty((2, len(outcomes), body.n, outcomes[0].session.row.dim), body.dtype)
    for row, outcome in enumerate(outcomes):
        u[row], z[row] = latest_latents(outcome)
    batches = [outcome.round.batches[-1] for outcome in outcomes]
    methods = {batch.method for batch in batches}
    return Json(
        {
            "sessions": [outcome.session.row.id for outcome in outcomes],
            "ids": np.add.outer([batch.first_id for batch in batches], np.arange(body.n)),
            "rounds": [outcome.round.number for outcome in outcomes],
            **_common(outcomes[0], methods.pop() if len(methods) == 1 else "mixed", u, z, body),
        }
    )


def _common(
    first: Outcome, method: str, u: np.ndarray, z: np.ndarray, body: DrawBody
) -> dict[str, Any]:
    used, params = first.session.config.choose(body.method, body.params)
    details = orjson.loads(first.round.batches[-1].data) if used.uses_labels else {}
    return {
        "method": method,
        "model_version": details.get("model_version"),
        "notes": used.notes(params, first.round.router.rank),
        "u": render(u, body.encoding, body.dtype),
        "z": render(z, body.encoding, body.dtype),
    }
