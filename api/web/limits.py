"""Limits on the body of a request, checked before it is parsed."""

import re

import numpy as np
from flask import request
from werkzeug.datastructures import FileStorage
from werkzeug.exceptions import RequestEntityTooLarge

from riskmill.core.errors import InputError
from riskmill.core.result.messages import say
from riskmill.core.tables import Reading, admit

MOST_JSON_BYTES, MOST_JSON_DEPTH = 16 * 2**20, 32
_NOT_BRACKETS = re.compile(rb'"(?:[^"\\]|\\.)*+"?|[^"\[\]{}]++')


def check_json() -> None:
    """Refuse JSON that is too long or nested too deeply, as the body or as a field of a form."""
    if request.blueprint != "api":
        return
    if request.is_json:
        request.max_content_length = MOST_JSON_BYTES
        if len(body := request.get_data()) >= MOST_JSON_BYTES:
            raise RequestEntityTooLarge
        _check_depth(body)
    for name, value in request.form.items(multi=True):
        _check_depth(value.encode(), name)


def _check_depth(text: bytes, field: str | None = None) -> None:
    if text.count(b"[") + text.count(b"{") <= MOST_JSON_DEPTH:
        return
    brackets = np.frombuffer(_NOT_BRACKETS.sub(b"", text), np.uint8)
    depths = np.where(np.isin(brackets, list(b"[{")), 1, -1).cumsum()
    if depths.max(initial=0) > MOST_JSON_DEPTH:
        raise InputError(
            say("The JSON is nested more than {most_json_depth} deep. Flatten it.", most_json_depth=MOST_JSON_DEPTH),
            field,
        )


def content_of(file: FileStorage, reading: Reading | None = None) -> bytes:
    """Return an uploaded table's bytes. One that is past a limit is refused without being loaded."""
    admit(file.stream, reading)
    return file.read()
