"""What the parts of a `model.json` share. The file may have been edited, so each part checks itself."""

from collections.abc import Sequence, Sized

from pydantic import BaseModel

from riskmill.core.result.messages import say


class Part(BaseModel, allow_inf_nan=False):
    """A part of a model. All its numbers are finite."""


def require_length(length: int, reason: str, **fields: Sized) -> None:
    """Refuse a field that does not have `length` entries, one for each `reason`."""
    for name, values in fields.items():
        if len(values) != length:
            raise ValueError(
                say(
                    "'{name}' has {found} entries. It needs {length}, one for each {reason}",
                    name=name,
                    found=len(values),
                    length=length,
                    reason=reason,
                )
            )


def require_width(width: int, reason: str, **fields: Sequence[Sized]) -> None:
    """Refuse a field with a row that does not have `width` entries, one for each `reason`."""
    for name, rows in fields.items():
        require_length(width, reason, **{f"{name}.{number}": row for number, row in enumerate(rows)})
