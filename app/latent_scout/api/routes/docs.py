"""The API's own page. It needs no internet, and its links are relative, for a proxy's prefix."""

from importlib.resources import files
from typing import Literal

from fastapi import Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse

from latent_scout.api.routing import new_router

router = new_router("pages")


@router.get("/docs", include_in_schema=False)
async def swagger_page() -> Response:
    return get_swagger_ui_html(
        title="latent-scout API",
        openapi_url="openapi.json",
        swagger_js_url="static/docs/swagger-ui-bundle.js",
        swagger_css_url="static/docs/swagger-ui.css",
        swagger_favicon_url="data:,",
        swagger_ui_parameters={"tryItOutEnabled": True, "showExtensions": False},
    )


@router.get("/static/docs/{name}", include_in_schema=False)
async def swagger_asset(name: Literal["swagger-ui-bundle.js", "swagger-ui.css"]) -> Response:
    return FileResponse(str(files("fastapi_offline") / "static" / name))
