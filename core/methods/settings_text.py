"""A method's settings, described for forms, reports and the command line's help."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache
from typing import Any, cast

from pydantic import BaseModel
from pydantic_core import from_json

from riskmill.core.result.messages import phrase
from riskmill.core.tables.cells import Cells, read_cells
from riskmill.core.tables.grid import text


@dataclass(frozen=True)
class Setting:
    """One field of a settings model."""

    name: str
    title: str
    help: str
    default: str
    choices: list[str]
    schema: dict[str, Any]

    @property
    def input(self) -> str | None:
        """The special input that a form should use: "by-indicator", "pairwise" or "none"."""
        return self.schema.get("x-input")

    @property
    def basic(self) -> bool:
        """Whether most users need it, so that a form should not fold it away."""
        return bool(self.schema.get("x-basic"))

    @property
    def words(self) -> list[str]:
        """The words that it may be set to."""
        return self.schema.get("x-words") or self.choices

    @property
    def takes_file(self) -> bool:
        return "x-file" in self.schema

    def names_file(self, typed: str) -> bool:
        """Say whether a value on a command line is a file's name. A setting that may also be typed needs a suffix."""
        if "\n" in typed:
            return False
        return self.takes_file or ("x-or-file" in self.schema and bool(re.search(r"\.[A-Za-z]{3,4}$", typed)))

    def read(self, content: bytes) -> Cells:
        """Read a file that was given for this setting."""
        return read_cells(content, (self.schema.get("x-file") or self.schema["x-or-file"])["sheet"])


def describe(model: type[BaseModel]) -> list[Setting]:
    """List a model's fields in order."""
    return _described(cast(Hashable, model))


@cache
def _described(model: Any) -> list[Setting]:
    return [
        Setting(
            name,
            phrase(model.model_fields[name].title or name.replace("_", " ").capitalize()),
            phrase(schema.get("description", "")),
            typed(schema.get("default")),
            _choices(schema),
            schema,
        )
        for name, schema in model.model_json_schema()["properties"].items()
    ]


def _choices(schema: dict[str, Any]) -> list[str]:
    """List the values of a field that has only a few; a blank stands for none."""
    kinds = schema.get("anyOf", [schema])
    fixed: dict[str, list[Any]] = {"boolean": [False, True], "null": [None]}
    values = [kind.get("enum") or fixed.get(kind.get("type"), []) for kind in kinds]
    return sorted((typed(value) for some in values for value in some), key=bool) if all(values) else []


def json_or_text(text: str) -> Any:
    """Read what was typed as JSON if it is that, within a bounded depth, and else leave it as it is."""
    try:
        return from_json(text)
    except ValueError:
        return text


def typed(value: Any) -> str:
    """Write a value as a person would type it into its field."""
    if value is None or value == {}:
        return ""
    if isinstance(value, list):
        return ", ".join(map(typed, value))
    if isinstance(value, dict):
        nested = any(isinstance(each, dict | list) for each in value.values())
        return ("; " if nested else ", ").join(
            f"{key}{': ' if nested else '='}{typed(each)}" for key, each in value.items()
        )
    return str(value).lower() if isinstance(value, bool) else text(value) or ""
