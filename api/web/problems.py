"""Errors as RFC 9457 problem documents, or as pages for a browser."""

import errno
import json
import logging
import sqlite3
from http import HTTPStatus

from flask import Flask, Response, make_response, render_template, request
from flask_wtf.csrf import CSRFError
from pydantic import BaseModel, Field, ValidationError
from sqlalchemy import exc
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge, SecurityError

from riskmill.api.service import NoResult, QueueFull
from riskmill.api.web.context import is_for_programs
from riskmill.core.errors import InputError, invalid
from riskmill.core.result.messages import render, say, sentences
from riskmill.tracking import health
from riskmill.tracking.mlflow_registry import NotLogged
from riskmill.tracking.mlflow_rest import MlflowAway
from riskmill.tracking.store import NotFound

log = logging.getLogger(__name__)


class Problem(BaseModel):
    """What went wrong, and what to do about it."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    field: str | None = Field(None, description="The request's field that is at fault.")


def respond(status: int, detail: str, field: str | None = None, as_page: bool = True) -> Response:
    problem = Problem(title=HTTPStatus(status).phrase, status=status, detail=render(detail), field=field)
    if as_page and _is_shown_by_a_browser():
        return make_response(
            render_template("sign_in.html" if status == 401 else "error.html", problem=problem), status
        )
    return Response(json.dumps(problem.model_dump(exclude_none=True)), status, mimetype="application/problem+json")


def _is_shown_by_a_browser() -> bool:
    """Some HTTP libraries accept HTML too, so the API also looks for what only a browser's own navigation sends."""
    navigates = request.headers.get("Sec-Fetch-Mode") == "navigate" or "Upgrade-Insecure-Requests" in request.headers
    return "text/html" in request.accept_mimetypes.values() and (navigates or not is_for_programs())


def refuse_request(error: ValidationError) -> Response:
    """Answer a request that does not fit its schema, without echoing it."""
    if not error.errors()[0]["loc"] and not isinstance(request.get_json(silent=True), dict):
        return respond(422, say("The body must be a JSON object, sent with Content-Type: application/json."))
    return _input_error(invalid(error))


def _input_error(error: InputError) -> Response:
    return respond(422, error.message, error.field)


def _http_error(error: HTTPException) -> Response:
    detail = error.description or ""
    if isinstance(error, SecurityError):
        return respond(400, sentences(detail, say("Add it to RISKMILL_TRUSTED_HOSTS.")), as_page=False)
    if isinstance(error, RequestEntityTooLarge):
        megabytes = (request.max_content_length or 0) >> 20
        detail = say("The request is over the limit of {limit} MB. Send fewer rows.", limit=megabytes)
    elif isinstance(error, CSRFError):
        detail = say("This form is out of date. Go back, load the page again, and send it once more.")
    elif error is request.routing_exception and error.code == 404:
        detail = say("There is nothing at this address.")
    elif error.code == 500:
        detail = say("riskmill failed on this request. The web server's log has the cause.")
    response = respond(error.code or 500, detail)
    response.headers.extend((name, value) for name, value in error.get_headers() if name != "Content-Type")
    return response


def _unavailable(error: Exception) -> Response:
    if isinstance(error, OSError) and error.errno not in (errno.ENOSPC, errno.EDQUOT):
        raise error
    log.warning("A request could not be served: %s", getattr(error, "orig", error))
    return _retry(503, sentences(health.obstacle(error), say("Nothing was changed.")))


def _retry(status: int, detail: str) -> Response:
    response = respond(status, detail)
    response.headers["Retry-After"] = "10"
    return response


def register(app: Flask) -> None:
    app.register_error_handler(InputError, _input_error)
    app.register_error_handler(NotFound, lambda error: respond(404, error.message))
    app.register_error_handler(NoResult, lambda error: respond(409, error.message))
    app.register_error_handler(
        exc.IntegrityError, lambda _: respond(409, say("The table has just changed. Try again."))
    )
    app.register_error_handler(QueueFull, lambda error: _retry(429, error.message))
    app.register_error_handler(NotLogged, lambda error: respond(409, error.message))
    app.register_error_handler(MlflowAway, lambda error: _retry(503, error.message))
    app.register_error_handler(HTTPException, _http_error)
    for kind in (exc.OperationalError, exc.InternalError, exc.TimeoutError, sqlite3.OperationalError, OSError):
        app.register_error_handler(kind, _unavailable)
