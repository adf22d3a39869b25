"""Settings as people type them into a form or on a command line, with no JSON."""

import re
from typing import Any

from pydantic import BeforeValidator


def _list(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in re.split(r"[,，、]|\.\.|(?<=\d)\s+(?=[-\d])", value) if part.strip()]
    return [value] if isinstance(value, int | float) else value.tolist() if hasattr(value, "tolist") else value


def _entries(value: Any, between: str, within: str, form: str) -> Any:
    if not isinstance(value, str):
        return {} if value is None else value
    matches = [
        re.fullmatch(rf"\s*(.+?)\s*{within}\s*(.+?)\s*", part) for part in re.split(between, value) if part.strip()
    ]
    if not all(matches):
        raise ValueError(f"Write it as {form}")
    return {match[1]: match[2] for match in matches if match}


TypedList = BeforeValidator(_list)
"""1, 2, 3 or 1..2"""
TypedPairs = BeforeValidator(lambda value: _entries(value, "[,，;；\n]", "[=:：]", "a=1, b=2"))
TypedByName = BeforeValidator(lambda value: _entries(value, "[;；\n]", "[:：=]", "name: values; name: values"))
