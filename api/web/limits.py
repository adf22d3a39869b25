"""Limits on the body of a request, checked before it is parsed."""

import re

import numpy as np
from flask import request
from werkzeug.exceptions import RequestEntityTooLarge

from riskmill.core.errors import InputError

MOST_JSON_BYTES, MOST_JSON_DEPTH = 16 * 2**20, 32
_NOT_BRACKETS = re.compile(rb'"(?:[^"\\]|\\.)*+"?|[^"\[\]{}]++')


def check_json() -> None:
    """Refuse JSON that is too long or nested too deeply."""
    if not request.is_json or request.blueprint != "api":
        return
    request.max_content_length = MOST_JSON_BYTES
    if len(body := request.get_data()) >= MOST_JSON_BYTES:
        raise RequestEntityTooLarge
    if body.count(b"[") + body.count(b"{") > MOST_JSON_DEPTH:
        brackets = np.frombuffer(_NOT_BRACKETS.sub(b"", body), np.uint8)
        if np.where(np.isin(brackets, list(b"[{")), 1, -1).cumsum().max(initial=0) > MOST_JSON_DEPTH:
            raise InputError(f"The JSON is nested more than {MOST_JSON_DEPTH} deep. Flatten it.")
