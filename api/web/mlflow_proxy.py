"""MLflow's pages and API, behind the service's own sign-in."""

from functools import cache
from urllib.parse import quote

import httpx
from flask import Blueprint, Response, current_app, request
from werkzeug.exceptions import NotFound, ServiceUnavailable

from riskmill.core.result.messages import say

blueprint = Blueprint("mlflow", __name__)

_TO_MLFLOW = ("Accept", "Accept-Encoding", "Content-Length", "Content-Type", "If-None-Match", "Range")
_NOT_BACK = {"connection", "date", "keep-alive", "server", "set-cookie", "transfer-encoding"}


@cache
def _client(url: str) -> httpx.Client:
    """Connect to `unix:/path/to/socket` or to an HTTP address."""
    socket = url.removeprefix("unix:") if url.startswith("unix:") else None
    return httpx.Client(
        base_url="http://localhost" if socket else url,
        transport=httpx.HTTPTransport(uds=socket),
        headers={"Accept-Encoding": "identity"},
        timeout=60,
        trust_env=False,
    )


@blueprint.route("/mlflow/", defaults={"path": ""})
@blueprint.route("/mlflow/<path:path>", methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
def forward(path: str) -> Response:
    # MLflow's assistant runs shell commands for callers that look local.
    if {"assistant", ".", ".."} & set(path.lower().split("/")):
        raise NotFound(say("This part of MLflow is not offered."))
    if not current_app.config["MLFLOW_URL"]:
        raise NotFound(say("This service has no MLflow. Set RISKMILL_MLFLOW_URL."))
    client = _client(current_app.config["MLFLOW_URL"])
    headers = {name: request.headers[name] for name in _TO_MLFLOW if request.headers.get(name)}
    query = f"?{quote(request.query_string, safe='%&=+')}" if request.query_string else ""
    outgoing = client.build_request(
        request.method,
        f"/mlflow/{quote(path)}{query}",
        headers=headers | {"X-Forwarded-For": request.remote_addr or "unknown"},
        content=request.get_data(),
    )
    try:
        reply = client.send(outgoing, stream=True)
    except httpx.TransportError:
        raise ServiceUnavailable(
            say("MLflow is starting or is away. Try again in a few seconds."), retry_after=5
        ) from None
    passed = [(name, value) for name, value in reply.headers.multi_items() if name not in _NOT_BACK]
    response = Response(reply.iter_raw(), reply.status_code, passed)
    response.call_on_close(reply.close)
    return response
