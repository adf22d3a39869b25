"""A method's settings, described for forms and for the command line's help."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel


@dataclass(frozen=True)
class Setting:
    """One field of a settings model."""

    name: str
    title: str
    help: str
    default: str
    choices: list[str]
    schema: dict[str, Any]


def describe(model: type[BaseModel]) -> list[Setting]:
    """List a model's fields in order."""
    return [
        Setting(
            name,
            schema["title"],
            schema.get("description", ""),
            _text(schema.get("default")),
            ["false", "true"] if schema.get("type") == "boolean" else schema.get("enum", []),
            schema,
        )
        for name, schema in model.model_json_schema()["properties"].items()
    ]


def _text(value: Any) -> str:
    if value in (None, {}, []):
        return ""
    return str(value).lower() if isinstance(value, bool) else str(value)
