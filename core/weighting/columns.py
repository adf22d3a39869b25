"""Which of a table's columns an indicator system speaks of."""

from riskmill.core.errors import InputError
from riskmill.core.result.messages import listing, say
from riskmill.core.tables import Table
from riskmill.core.weighting.settings import Weighing
from riskmill.core.weighting.sheet import Entry, SystemSheet
from riskmill.core.weighting.sheet_layout import FIELD


def named_by_sheet(sheet: SystemSheet, table: Table, offered: list[str]) -> tuple[dict[str, Entry], list[str]]:
    """Return the columns that have a row in the sheet, and notices on the others. `offered` are the usual indicators.

    A standard may list more than was measured, and a table may hold more than is graded. Both at once may be a slip.
    """
    set_aside = {name for name, role in table.reading.roles.items() if role != "indicator"}
    named = sheet.entries_for(column.name for column in table.columns if column.kind != "empty")
    matched = {each.name for each in named.values()}
    absent = [each.name for each in sheet.entries if each.name not in matched]
    unlisted = [name for name in offered if name not in named]
    if absent and (unlisted or sheet.has_weights or not named):
        fault = say(
            "The indicator system has {absent}, which the table does not. The table's other columns are {unlisted}. "
            "Make the names agree, or choose the indicators to use.",
            absent=listing(absent, 8),
            unlisted=listing(unlisted, 8) if unlisted else say("labels or empty"),
        )
        raise InputError(fault, FIELD)
    notices: list[str] = []
    if absent:
        notices.append(say("Not in the table, so not graded: {names}.", names=listing(absent)))
    if unlisted:
        notices.append(say("Not in the indicator system, so left out: {names}.", names=listing(unlisted)))
    return {name: entry for name, entry in named.items() if name not in set_aside}, notices


def chosen_of_sheet(sheet: SystemSheet, chosen: list[str]) -> tuple[dict[str, Entry], list[str]]:
    """Return the rows of the columns that a job names, and a notice on the sheet's other rows."""
    named = sheet.entries_for(chosen)
    graded = {each.name for each in named.values()}
    others = [each.name for each in sheet.entries if each.name not in graded]
    notice = say("In the indicator system but not chosen, so not graded: {names}.", names=listing(others))
    return named, [notice] if others else []


def constant_scores(table: Table, settings: Weighing) -> list[str]:
    """Return the constant columns that lie within typed boundaries. A score that is bad in every row still counts."""
    given, names = settings.typed_boundaries, []
    for column in table.columns:
        is_constant = column.role == "ignore" and column.kind == "number" and column.name not in table.reading.roles
        ends = given.get(column.name) or given.get("*")
        if is_constant and ends and not column.problem and min(ends) <= table.frame[column.name].max() <= max(ends):
            names.append(column.name)
    return names
