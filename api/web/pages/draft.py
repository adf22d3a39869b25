"""What this browser has typed into the job form for a table.

The form numbers a column's fields by its position. A draft names the column, so it outlasts any reading of the file.
"""

import re
import secrets
from typing import Any, NamedTuple

from flask import session

from riskmill.api.web.context import service
from riskmill.api.web.pages import form
from riskmill.core.methods import Method
from riskmill.core.tables import Table
from riskmill.tracking import drafts

NOT_TYPED = ("go", "csrf_token", "once")


class _Entry(NamedTuple):
    """A field's text. A number that is no column's position stays a number."""

    stem: str
    columns: list[str | int]
    text: str

    def field(self, positions: dict[str, int]) -> str | None:
        """Return its name in the form, unless this reading lacks one of its columns."""
        numbers = [each if isinstance(each, int) else positions.get(each) for each in self.columns]
        return None if None in numbers else ".".join([self.stem, *map(str, numbers)])


def keep(dataset_id: str, table: Table, method: Method[Any], values: form.Values) -> None:
    store, positions = service().store, _positions(table)
    dataset = store.dataset(dataset_id)
    set_aside = [each for each in _drafts(dataset_id).get(method.name, []) if each.field(positions) is None]
    fresh = _as_read(table, method, corrected=dataset.reading.get("grades", {}))
    typed = [
        _entry(name, text, list(positions))
        for name, text in values.items()
        if name not in NOT_TYPED and text != fresh.get(name)
    ]
    drafts.keep(store.engine, dataset.upload, _browser(), method.name, set_aside + typed)


def values_for(dataset_id: str, table: Table, method: Method[Any]) -> form.Values:
    """Fill in the form from its draft, or else take the columns from the latest draft for another method."""
    values, kept, positions = form.suggested(table, method), _drafts(dataset_id), _positions(table)
    is_own = method.name in kept
    entries = kept[method.name] if is_own else next(iter(kept.values()), [])
    typed = {name: each.text for each in entries if (name := each.field(positions))}
    if not is_own:
        typed = {name: text for name, text in typed.items() if name.startswith(form.WITH_COLUMNS) and "." in name}
    if targets := [name for name, text in typed.items() if name.startswith("role.") and text == "target"]:
        values = {name: "indicator" if text == "target" else text for name, text in values.items()}
    if not is_own and not form.wants_target(method):
        typed |= dict.fromkeys(targets, "ignore")
    return values | typed


def _as_read(table: Table, method: Method[Any], corrected: dict[str, Any]) -> form.Values:
    """Return the roles and orders that need no keeping, so that a corrected reading can suggest others."""
    roles = {name: role for name, role in form.suggested(table, method).items() if role != "target"}
    columns = [(position, each) for position, each in enumerate(table.columns) if each.name not in corrected]
    return roles | {f"grades.{position}": form.shown_order(each) for position, each in columns}


def _entry(field: str, text: str, names: list[str]) -> _Entry:
    stem, *numbers = re.split(r"\.([0-9]{1,9})\b", field)
    positions = map(int, numbers[::2])
    return _Entry(stem, [names[position] if position < len(names) else position for position in positions], text)


def _positions(table: Table) -> dict[str, int]:
    return {column.name: position for position, column in enumerate(table.columns)}


def _drafts(dataset_id: str) -> dict[str, list[_Entry]]:
    store = service().store
    kept = drafts.by_method(store.engine, store.dataset(dataset_id).upload, _browser())
    return {method: [_Entry(*entry) for entry in entries] for method, entries in kept.items()}


def _browser() -> str:
    return session.setdefault("browser", secrets.token_hex(8))
