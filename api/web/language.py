"""The language of a request. Pages follow the reader; the API and its files are English unless asked."""

from contextlib import ExitStack
from typing import Any

from flask import Flask, Response, g, request

from riskmill.api.web.context import is_for_programs, service
from riskmill.core.errors import unknown
from riskmill.core.result.languages import NAMES, speaking, spoken
from riskmill.core.result.messages import say

_COOKIE, _KEPT_SECONDS = "riskmill-language", 365 * 86_400


def register(app: Flask) -> None:
    app.before_request(_begin)
    app.after_request(_remember)
    app.teardown_request(_end)
    app.url_defaults(_pass_on)


def _begin() -> None:
    asked = request.args.get("language")
    if asked and asked not in NAMES:
        raise unknown(say("language"), asked, NAMES, "language")
    language: Any = asked or ("en" if is_for_programs() else _readers_own())
    g.speaking = ExitStack()
    g.speaking.enter_context(speaking(language))


def _readers_own() -> str:
    by_browser = (tag.partition("-")[0].lower() for tag in request.accept_languages.values())
    wishes = [request.cookies.get(_COOKIE), service().config.language, *by_browser]
    return next((wish for wish in wishes if wish and wish in NAMES), "en")


def _remember(response: Response) -> Response:
    if request.args.get("language") in NAMES and not is_for_programs():
        response.set_cookie(_COOKIE, request.args["language"], _KEPT_SECONDS, httponly=True, samesite="Lax")
    return response


def _end(_: BaseException | None) -> None:
    g.pop("speaking", ExitStack()).close()


def _pass_on(endpoint: str, values: dict[str, Any]) -> None:
    """A page's links to files and to the API ask for the page's language."""
    if endpoint.startswith("api.") and spoken() != "en":
        values.setdefault("language", spoken())
