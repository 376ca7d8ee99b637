"""What the service offers."""

from fastapi import Response

from latent_scout.api.routing import new_router
from latent_scout.api.schemas import replies
from latent_scout.api.schemas.replies import Json
from latent_scout.log.config import params_adapter
from latent_scout.sampling.methods import DEFAULT_METHOD, METHODS

router = new_router("service")


@router.get("/v1/methods", response_model=replies.Methods)
async def list_methods() -> Response:
    """The sampling methods, each with the schema of its parameters."""
    methods = [
        {
            "name": method.name,
            "summary": method.summary,
            "follows_router": method.follows_router,
            "uses_labels": method.learner is not None,
            "params": params_adapter(method.name).json_schema() | {"additionalProperties": False},
        }
        for method in METHODS.values()
    ]
    return Json({"default": DEFAULT_METHOD, "methods": methods})
