"""What every route shares in the OpenAPI document: errors, the key and the retry header."""

from typing import Any

from latent_scout.api.middleware.access import is_open
from latent_scout.api.problems import MEDIA_TYPE
from latent_scout.api.schemas.replies import Problem

_PROBLEM = {
    "description": "`detail` names the cause and the fix.",
    "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A retry with the same key gets the first answer, and changes nothing.",
    "schema": {"type": "string", "minLength": 1, "maxLength": 255},
}


def complete(document: dict[str, Any], has_key: bool) -> dict[str, Any]:
    schemas = document["components"]["schemas"]
    schemas["Problem"] = Problem.model_json_schema()
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    if has_key:
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            operation["responses"].pop("422", None)
            operation["responses"] |= {"4XX": _PROBLEM, "503": _PROBLEM}
            if has_key and not is_open(path):
                operation["security"] = [{"key": []}]
            if method != "get" and "credit" not in operation["tags"]:
                operation.setdefault("parameters", []).append(_IDEMPOTENCY_KEY)
    return document
