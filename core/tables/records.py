"""Tables written as JSON."""

import json
import re

from riskmill.core.errors import InputError
from riskmill.core.result.messages import say
from riskmill.core.tables import limits
from riskmill.core.tables.grid import Grid


def is_json(text: bytes) -> bool:
    return re.match(rb'\[\s*[\[{\]]|\{\s*["}]', text[:200].lstrip()) is not None


def damaged(reason: str) -> InputError:
    return InputError(
        say("The JSON is cut off, damaged or nested too deeply: {reason}. Save or copy it again.", reason=reason),
        "file",
    )


def open_json(text: bytes) -> Grid:
    """Read records, one list or one for each line, or else rows or named columns."""
    try:
        by_line = re.match(rb"\s*\{[^\n]*\}\s*\n\s*\{", text)
        data = [json.loads(line) for line in text.splitlines() if line.strip()] if by_line else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise damaged(str(error)) from None
    if isinstance(data, dict):
        lists = {name: value for name, value in data.items() if isinstance(value, list) and value}
        nested = [value for value in lists.values() if isinstance(value[0], dict | list)]
        if nested:
            data = (
                [lists["columns"], *nested[0]] if "columns" in lists and isinstance(nested[0][0], list) else nested[0]
            )
        elif len({len(value) for value in lists.values()}) == 1:
            data = [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
        elif data and all(isinstance(value, dict) for value in data.values()):
            keys = dict.fromkeys(key for column in data.values() for key in column)
            limits.check_shape(len(keys), len(data), limits.MOST_OBJECT_CELLS)
            data = [{name: column.get(key) for name, column in data.items()} for key in keys]
        else:
            data = [data]
    if data and all(isinstance(row, list) for row in data):
        limits.check_shape(len(data) - 1, max(map(len, data)), limits.MOST_OBJECT_CELLS)
        return Grid.of_rows(data)
    if not data or not all(isinstance(row, dict) for row in data):
        example = '[{"column": value, ...}, ...]'
        raise InputError(say("The JSON holds no table. Write it as records: {example}.", example=example), "file")
    names = list(dict.fromkeys(name for row in data for name in row))
    limits.check_shape(len(data), len(names), limits.MOST_OBJECT_CELLS)
    return Grid.of_named(names, [[row.get(name) for name in names] for row in data])
