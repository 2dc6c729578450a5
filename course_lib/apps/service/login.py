"""The routes with which the chat page learns whether it is let in, and signs its user out."""

from typing import Any

from fastapi import APIRouter, Request, Response


def login_routes(admit: list[Any], has_list: bool) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    @routes.get("/session", dependencies=admit)
    async def read_the_session(response: Response) -> dict[str, bool]:
        response.headers["Cache-Control"] = "no-store"
        return {"has_list": has_list}

    @routes.delete("/session", status_code=204)
    async def sign_out(request: Request, response: Response) -> None:
        """The page forgets a token by itself. Only the service can remove a cookie that scripts cannot see."""
        for name in _cookies_of(request.app.openapi()):
            response.delete_cookie(name, secure=request.url.scheme == "https")

    return routes


def _cookies_of(api: dict[str, Any]) -> set[str]:
    """The cookies that the `user` dependency declares, as parameters or as a security scheme."""
    parameters = api["paths"]["/conversations"]["post"].get("parameters", [])
    schemes = api.get("components", {}).get("securitySchemes", {}).values()
    return {each["name"] for each in (*parameters, *schemes) if each.get("in") == "cookie"}
