"""MLflow's pages and API, behind the service's own sign-in."""

from urllib.parse import quote

import httpx
from flask import Blueprint, Response, request
from werkzeug.exceptions import NotFound

from riskmill.api.web.context import service
from riskmill.core.result.messages import say
from riskmill.tracking.mlflow_rest import MlflowAway

blueprint = Blueprint("mlflow", __name__)

_TO_MLFLOW = ("Accept", "Accept-Encoding", "Content-Length", "Content-Type", "If-None-Match", "Range")
_NOT_BACK = {"connection", "date", "keep-alive", "server", "set-cookie", "transfer-encoding"}


@blueprint.route("/mlflow/", defaults={"path": ""})
@blueprint.route("/mlflow/<path:path>", methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
def forward(path: str) -> Response:
    # MLflow's assistant runs shell commands for callers that look local.
    if {"assistant", ".", ".."} & set(path.lower().split("/")):
        raise NotFound(say("This part of MLflow is not offered."))
    client = service().mlflow.http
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
        raise MlflowAway from None
    passed = [(name, value) for name, value in reply.headers.multi_items() if name not in _NOT_BACK]
    response = Response(reply.iter_raw(), reply.status_code, passed)
    response.call_on_close(reply.close)
    return response
