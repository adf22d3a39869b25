"""Sign-in: a bearer token, or a cookie that the token was traded for."""

import hmac
import re
from urllib.parse import urlsplit

from flask import Blueprint, current_app, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_wtf import CSRFProtect
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, TooManyRequests, Unauthorized

from riskmill.api.web.throttle import SECONDS
from riskmill.core.result.messages import say

blueprint = Blueprint("auth", __name__)
csrf = CSRFProtect()

UNGUESSABLE = 24
_OPEN = {"api.health", "auth.sign_in", "bootstrap.static", "static"}


def _is_token(offered: str) -> bool:
    """Check a token. After too many guesses an address is refused, unless it has a token too long to be guessed."""
    token, throttle, address = current_app.config["TOKEN"], current_app.config["THROTTLE"], request.remote_addr or ""
    right = hmac.compare_digest(offered.encode(), token.encode())
    if throttle.exhausted(address) and not (right and len(token) >= UNGUESSABLE):
        raise TooManyRequests(say("Too many wrong tokens came from this address. Wait a minute."), retry_after=SECONDS)
    if offered and not right:
        throttle.note(address, offered)
    return right


def _is_mlflows_client() -> bool:
    """Only it may send the token as a password. A browser would send that again for any site that asked it to."""
    return request.blueprint == "mlflow" and not request.origin


@blueprint.before_app_request
def require_sign_in() -> None:
    """Admit the token anywhere; admit the cookie for changes only from our own pages."""
    host = request.host  # Reading it refuses a Host that is not trusted.
    if request.endpoint in _OPEN:
        return
    offered = request.authorization
    if offered and offered.type == "bearer" and _is_token(offered.token or ""):
        return
    if offered and offered.type == "basic" and _is_mlflows_client() and _is_token(offered.password or ""):
        return
    if not session.get("signed_in"):
        raise Unauthorized(
            say(
                "Send the token as 'Authorization: Bearer TOKEN', or open the link that riskmill printed at its start."
            ),
            www_authenticate=WWWAuthenticate("bearer"),
        )
    if request.method in ("GET", "HEAD", "OPTIONS"):
        return
    # MLflow's pages and the API's docs cannot carry our CSRF token, but browsers state their origin.
    if request.origin and urlsplit(request.origin).netloc != host:
        raise Forbidden(say("This request came from another site."))
    if not request.origin or request.blueprint == "pages":
        csrf.protect()


@blueprint.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    offered = request.values.get("token", "").strip()
    if not _is_token(offered):
        return render_template("sign_in.html", wrong=bool(offered)), 401
    session["signed_in"], session.permanent = True, True
    return redirect(page_asked_for(), 303)


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    session.pop("signed_in", None)
    return redirect(url_for("pages.home"), 303)


@blueprint.app_template_global()
def page_asked_for() -> str:
    """Return the address on this service to go to after signing in."""
    if request.endpoint == "auth.sign_in":
        address = request.values.get("next", "")
    elif request.method == "GET":
        address = request.full_path.rstrip("?")
    else:
        address = (request.referrer or "").removeprefix(request.host_url.rstrip("/"))
    return address if re.fullmatch(r"/(?![/\\])[^\x00-\x1f]*", address) else url_for("pages.home")
