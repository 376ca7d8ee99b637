"""What the service offers."""

from fastapi import Request, Response

from latent_scout.api.routing import new_router, service_of
from latent_scout.api.schemas import bodies, fields, replies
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


@router.get("/v1/limits", response_model=dict[str, float])
async def list_limits(request: Request) -> Response:
    """What one request may hold, for a caller that splits a large step."""
    settings = service_of(request).settings.model_dump()
    fixed = {"max_prompts": bodies.MOST_PROMPTS, "max_output_bytes": fields.MOST_OUTPUT_BYTES}
    return Json({name: v for name, v in settings.items() if name.startswith("max_")} | fixed)
