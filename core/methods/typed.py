"""Settings as people type them into a form or on a command line, with no JSON."""

import re
from typing import Any

from pydantic import BeforeValidator

from riskmill.core.result.messages import say
from riskmill.core.tables.table import grades_in
from riskmill.core.tables.typed_numbers import numbers_in

_BETWEEN = r"[,，、;；]|\.\.|(?<=\d)\s+(?=[-\d])"


def as_list(value: Any) -> Any:
    """Read a, b, c or 1..2 as a list."""
    if isinstance(value, str):
        return [part.strip() for part in re.split(_BETWEEN, value) if part.strip()]
    return [value] if isinstance(value, int | float) else value.tolist() if hasattr(value, "tolist") else value


def as_numbers(value: Any) -> Any:
    return numbers_in(value) if isinstance(value, str) else as_list(value)


def as_grades(value: Any) -> Any:
    return grades_in(value) if isinstance(value, str) else as_list(value)


def by_name(value: Any, between: str = "[;；\n]") -> Any:
    """Read `name: value; name: value` as a dictionary."""
    if not isinstance(value, str):
        return {} if value is None else value
    matches = [re.fullmatch(r"\s*(.+?)\s*[:：=]\s*(.+?)\s*", part) for part in re.split(between, value) if part.strip()]
    if not all(matches):
        raise ValueError(say("Write it as name: value; name: value"))
    return {match[1]: match[2] for match in matches if match}


def as_pairs(value: Any) -> Any:
    """Read a=1, b=2 as a dictionary."""
    return by_name(value, "[,，;；\n]")


TypedList = BeforeValidator(as_list)
TypedNumbers = BeforeValidator(as_numbers)
TypedGrades = BeforeValidator(as_grades)
TypedPairs = BeforeValidator(as_pairs)
TypedByName = BeforeValidator(lambda value: by_name(value))
