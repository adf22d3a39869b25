"""Which of the job form's fields an error is about."""

from dataclasses import dataclass

from riskmill.api.web.pages import form
from riskmill.core.errors import InputError
from riskmill.core.result.messages import Message
from riskmill.core.tables import Table

_ABOUT_COLUMNS = {"target": "role", "indicators": "role", "directions": "direction", "grades": "grades"}


@dataclass(frozen=True)
class Blame:
    """An error's words, and the name of the form's field at fault, as far as that is known."""

    words: str
    field: str = ""

    @property
    def is_about_columns(self) -> bool:
        return self.field.startswith((*form.WITH_COLUMNS, *_ABOUT_COLUMNS))

    def within(self, name: str) -> bool:
        """Say whether it is about that field, or about a part of it."""
        return f"{self.field}.".startswith(f"{name}.")


def blame(error: InputError, table: Table | None = None, indicators: dict[int, str] | None = None) -> Blame:
    """Narrow an error down to the field of the one column that it is about, if there is such."""
    field = error.field or ""
    top, _, below = field.partition(".")
    if table is not None and top in _ABOUT_COLUMNS:
        position = _column(error, below, dict(enumerate(table.frame)))
        if position is None:
            return Blame(error.fault, top)
        is_about_order = top == "target" and table.columns[position].categories
        return Blame(error.fault, f"{'grades' if is_about_order else _ABOUT_COLUMNS[top]}.{position}")
    setting, _, below = below.partition(".")
    if top != "params" or not setting or setting == "judgements":
        return Blame(error.fault, field)
    position = _column(error, below, indicators or {})
    return Blame(error.fault, f"{top}.{setting}" if position is None else f"{top}.{setting}.{position}")


def _column(error: InputError, path: str, names: dict[int, str]) -> int | None:
    """Find the column that the field's path begins with, or else the only one that the message names."""
    mentioned = set(map(str, error.fault.mentions())) if isinstance(error.fault, Message) else set()
    on_path = [position for position, name in names.items() if f"{path}.".startswith(f"{name}.")]
    found = on_path or [position for position, name in names.items() if name in mentioned]
    return found[0] if len(found) == 1 else None
