"""Several jobs' results beside one another."""

from collections.abc import Sequence
from typing import Any

from riskmill.core.report.figures import METRIC_LABELS
from riskmill.core.report.settings import settings_in_words
from riskmill.core.result import Result, Sheet
from riskmill.core.result.messages import say, sentences

Row = list[Any]
MOST_CELLS = 10


def side_by_side(titles: Sequence[str], results: Sequence[Result]) -> list[Sheet]:
    """Return what differs between the jobs, their figures, and their conclusions."""
    columns = {"item": "", **{f"job_{number}": title for number, title in enumerate(titles, 1)}}
    figures = [[label, *(each.metrics.get(key) for each in results)] for key, label in METRIC_LABELS.items()]
    conclusions = [say("Conclusion"), *(each.verdict or sentences(*each.summary) for each in results)]
    parts = {
        "differences": (say("What differs"), _differences(results)),
        "figures": (say("Figures"), [row for row in figures if any(cell is not None for cell in row[1:])]),
        "conclusions": (say("What they found"), [conclusions]),
    }
    return [Sheet(key=key, title=title, columns=columns, rows=rows) for key, (title, rows) in parts.items()]


def _differences(results: Sequence[Result]) -> list[Row]:
    """Settings that only some of the methods have are left out: the method is what differs."""
    rows: list[Row] = []
    if len({each.method for each in results}) > 1:
        rows.append([say("Method"), *(each.method for each in results)])
    if len({each.variant for each in results if each.choice}) > 1:
        rows.append([say("Variant"), *(each.choice and each.choice.label for each in results)])
    settings = [settings_in_words(each.provenance) for each in results]
    for key, label in {key: own[key][0] for own in settings for key in own}.items():
        method = next(each.method for each, own in zip(results, settings, strict=True) if key in own)
        values = [
            own[key][2] if key in own else None
            for each, own in zip(results, settings, strict=True)
            if key in own or each.method == method or not key.startswith("params.")
        ]
        if any(value != values[0] for value in values):
            in_words = [own[key][1] if key in own else None for own in settings]
            is_table = all(isinstance(value, list) and isinstance(value[0], list) for value in values)
            rows += _cells(label, values) if is_table and len(values) == len(results) else [[label, *in_words]]
    return rows


def _cells(label: str, tables: list[Any]) -> list[Row]:
    """List the first cells in which tables differ, such as those of judgements."""
    cells = [{(r, c): cell for r, row in enumerate(table, 1) for c, cell in enumerate(row, 1)} for table in tables]
    places = [place for place in sorted(set().union(*cells)) if len({own.get(place) for own in cells}) > 1]
    rows = [
        [
            say("{setting}, row {row}, column {column}", setting=label, row=r, column=c),
            *(own.get((r, c)) for own in cells),
        ]
        for r, c in places[:MOST_CELLS]
    ]
    more = say("{names} and {count} more", names=label, count=len(places) - MOST_CELLS)
    return [*rows, [more, *[None] * len(tables)]] if len(places) > MOST_CELLS else rows
