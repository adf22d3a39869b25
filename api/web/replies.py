"""The API's blueprint, and the ways in which its views answer."""

import io
from typing import Any

from flask import Response, send_file
from flask_openapi import APIBlueprint
from pydantic import BaseModel

from riskmill.api.web.problems import Problem

V1 = "/api/v1"
_PROBLEM = {
    "description": "A problem document (RFC 9457)",
    "content": {"application/problem+json": {"schema": Problem.model_json_schema()}},
}

api = APIBlueprint("api", __name__, abp_responses=dict.fromkeys(["422", "default"], _PROBLEM))


def as_json(model: BaseModel, status: int = 200, **options: Any) -> Response:
    return Response(model.model_dump_json(**options), status, mimetype="application/json")


def download(content: bytes, media_type: str, name: str) -> Response:
    return send_file(io.BytesIO(content), media_type, as_attachment=True, download_name=name)


def file_of(*media_types: str) -> dict[Any, Any]:
    """Describe a reply that is a file."""
    return {200: {"description": "The file", "content": {each: {"schema": {"type": "string"}} for each in media_types}}}
