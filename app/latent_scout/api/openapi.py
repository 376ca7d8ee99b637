"""Complete the OpenAPI document: what every route shares, and examples that run in its order."""

from typing import Any

from latent_scout.api.middleware.access import is_open
from latent_scout.api.problems import MEDIA_TYPE
from latent_scout.api.schemas.replies import Problem
from latent_scout.log.session import session_id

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
# Each example uses what those above it made: a session, its study, and an imported baseline.
_TAGS = ("sessions", "studies", "transfers", "comparing", "credit", "service", "deleting")
_STUDY, _BASELINE = "ckpt-1200", "ckpt-1100"
_EXAMPLES = {
    "session_id": session_id(_STUDY, "HumanEval/0"),
    "study": _STUDY,
    "baseline": _BASELINE,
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
            _add_examples(path, method, operation)
    return document | {
        "info": document["info"] | {"description": "Run the examples from top to bottom."},
        "servers": [{"url": "."}],  # wherever a proxy has put this document
        "tags": [{"name": tag} for tag in _TAGS],
        "paths": {"/v1/sessions": None} | document["paths"],
    }


def _add_examples(path: str, method: str, operation: dict[str, Any]) -> None:
    if method == "delete" or path == "/v1/compare":
        operation["tags"] = ["deleting" if method == "delete" else "comparing"]
    for parameter in operation.get("parameters", ()):
        if parameter.get("required"):
            value = _BASELINE if path.endswith("/import") else _EXAMPLES[parameter["name"]]
            parameter["example"] = [value] if parameter["schema"].get("type") == "array" else value
