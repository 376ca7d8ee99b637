"""The replies of the two `next` routes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson
from fastapi import Response

from latent_scout.api.schemas.arrays import LITTLE_ENDIAN, render
from latent_scout.api.schemas.bodies import DrawBody
from latent_scout.api.schemas.replies import Json
from latent_scout.engine.drawing import diagnostics_of
from latent_scout.engine.reading import latest_latents
from latent_scout.log.session import Outcome

# A line of JSON, then the bytes of u and of z. It spares both sides megabytes of base64.
RAW = "application/vnd.latent-scout.raw"


def single_draw(outcome: Outcome, body: DrawBody) -> Json:
    batch, (u, z) = outcome.round.batches[-1], latest_latents(outcome)
    reply = _common(outcome, batch.method, body)
    reply.update(ids=list(batch.ids), round=outcome.round.number)
    reply["diagnostics"] = diagnostics_of(batch, u)
    return _with_latents(reply, u, z, body)


def bulk_draw(outcomes: Sequence[Outcome], body: DrawBody, raw: bool) -> Response:
    batches = [outcome.round.batches[-1] for outcome in outcomes]
    methods = {batch.method for batch in batches}
    reply = _common(outcomes[0], methods.pop() if len(methods) == 1 else "mixed", body) | {
        "sessions": [outcome.session.row.id for outcome in outcomes],
        "ids": np.add.outer([batch.first_id for batch in batches], np.arange(body.n)),
        "rounds": [outcome.round.number for outcome in outcomes],
    }
    shape = len(outcomes), body.n, outcomes[0].session.row.dim
    line = _first_line(reply, {"dtype": body.dtype, "shape": shape}) if raw else b""
    dtype = np.dtype(LITTLE_ENDIAN[body.dtype])
    content = np.empty(len(line) + 2 * math.prod(shape) * dtype.itemsize, np.uint8)
    content.data[: len(line)] = line
    u, z = content[len(line) :].view(dtype).reshape(2, *shape)
    for row, outcome in enumerate(outcomes):
        u[row], z[row] = latest_latents(outcome)
    return Response(content.data, media_type=RAW) if raw else _with_latents(reply, u, z, body)


def _common(first: Outcome, method: str, body: DrawBody) -> dict[str, Any]:
    used, params = first.session.config.choose(body.method, body.params)
    details = orjson.loads(first.round.batches[-1].data) if used.learner else {}
    return {
        "method": method,
        "model_version": details.get("model_version"),
        "notes": used.notes(params, first.round.router.rank),
    }


def _with_latents(reply: dict[str, Any], u: np.ndarray, z: np.ndarray, body: DrawBody) -> Json:
    reply["u"] = render(u, body.encoding, body.dtype)
    reply["z"] = render(z, body.encoding, body.dtype)
    return Json(reply)


def _first_line(reply: dict[str, Any], layout: dict[str, Any]) -> bytes:
    """Padded, so that the numbers after it are aligned."""
    text = orjson.dumps(reply | {"u": layout, "z": layout}, option=orjson.OPT_SERIALIZE_NUMPY)
    return text + b" " * (7 - len(text) % 8) + b"\n"
