"""What this browser has typed into the job form for a table."""

import re
import secrets
from typing import Any

from flask import session

from riskmill.api.web.context import service
from riskmill.api.web.pages import form
from riskmill.core.methods import Method
from riskmill.core.tables import Table
from riskmill.tracking import drafts

NOT_TYPED = ("go", "csrf_token", "once")


def keep(dataset_id: str, table: Table, method: Method[Any], values: form.Values) -> None:
    """Roles and grades are kept only where they were changed, so that a corrected reading can suggest others."""
    fresh, store = form.suggested(table, method), service().store
    corrected = store.dataset(dataset_id).reading.get("grades", {})
    fresh |= {
        f"grades.{n}": form.shown_order(each) for n, each in enumerate(table.columns) if each.name not in corrected
    }
    typed = {name: text for name, text in values.items() if name not in NOT_TYPED and text != fresh.get(name)}
    content = {"columns": list(table.frame), "values": typed}
    drafts.keep(store.engine, store.dataset(dataset_id).upload, _browser(), method.name, content)


def values_for(dataset_id: str, table: Table, method: Method[Any]) -> form.Values:
    """Fill in the form from its draft, or else take the columns from the latest draft for another method."""
    store, values = service().store, form.suggested(table, method)
    kept = drafts.by_method(store.engine, store.dataset(dataset_id).upload, _browser())
    if not kept:
        return values
    draft = kept.get(method.name) or next(iter(kept.values()))
    typed = _renumbered(draft["values"], draft["columns"], list(table.frame))
    if method.name not in kept:
        typed = {name: text for name, text in typed.items() if name.startswith(form.WITH_COLUMNS)}
        typed.pop("no_target", None)
        if not form.wants_target(method):
            typed |= {name: "ignore" for name, text in typed.items() if name.startswith("role.") and text == "target"}
    if "target" in (text for name, text in typed.items() if name.startswith("role.")):
        values = {name: "indicator" if text == "target" else text for name, text in values.items()}
    values |= typed
    return values


def _renumbered(values: form.Values, before: list[str], now: list[str]) -> form.Values:
    """Move each column's fields to where another reading has put it, and drop those of a column that is gone."""
    if before == now:
        return values
    positions = {name: position for position, name in enumerate(now)}
    moved = {str(old): str(positions[name]) for old, name in enumerate(before) if name in positions}
    renumbered = {}
    for name, text in values.items():
        stem, *numbers = re.split(r"\.(?=\d)", name)
        if all(number in moved for number in numbers):
            renumbered[".".join([stem, *map(moved.__getitem__, numbers)])] = text
    return renumbered


def _browser() -> str:
    return session.setdefault("browser", secrets.token_hex(8))
