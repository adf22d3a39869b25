"""The pages: `start` leads from a question to a job; `lists`, `jobs` and `results` show what comes of it."""

from flask import Blueprint, Response

pages = Blueprint("pages", __name__)


@pages.after_request
def _own_scripts_only(response: Response) -> Response:
    policy = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:"
    response.headers["Content-Security-Policy"] = policy
    response.headers.setdefault("Cache-Control", "no-store")  # So that Back shows a form's draft, and a list as it is.
    return response
