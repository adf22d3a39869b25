"""A result as a workbook: its conclusion, figures and settings, its tables, and every row that Excel can hold."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from riskmill.core.plans import one_blas_thread
from riskmill.core.report import spreadsheets
from riskmill.core.report.figures import METRIC_LABELS
from riskmill.core.report.long_sheets import Xml, extended, rows_xml
from riskmill.core.report.settings import settings_in_words
from riskmill.core.report.spreadsheets import LONGEST_NAME, MOST_COLUMNS, MOST_ROWS
from riskmill.core.result import Result, Sheet
from riskmill.core.result.facts import Cell
from riskmill.core.result.languages import spoken
from riskmill.core.result.messages import render, say, sentences
from riskmill.core.scoring.model import Model
from riskmill.core.scoring.ranking import MOST_ROWS_KEPT, RANKED, Ranking, rankings
from riskmill.core.scoring.scored import Scored
from riskmill.core.tables import Table
from riskmill.core.tables.parallel import in_turn, small_blocks

READ_BACK = ("rules", "system")
"""The worksheets that can be given to another job, which finds them by these names in any language."""


def is_cut_short(result: Result) -> bool:
    """Say whether the result may list only the first of the table's rows."""
    return any(len(sheet.rows) >= MOST_ROWS_KEPT for sheet in result.tables if sheet.key in RANKED)


def workbook(result: Result, command: str = "", ranked: Sequence[Ranking] = ()) -> bytes:
    """Write the workbook. The `ranked` rows supply those that the result does not list."""
    long = {each.key: each for each in ranked if len(each) > MOST_ROWS_KEPT}
    tables = [_first_part(long[sheet.key]) if sheet.key in long else sheet for sheet in result.tables]
    names = _worksheet_names(tables)
    sheets = [sheet.model_copy(update={"key": names[sheet.key]}) for sheet in tables]
    short, numbers = spreadsheets.numbered_workbook([_summary(result, sheets, command), *sheets, _record(result)])
    more = {
        numbers[names[key]]: (min(len(ranking) + 1, MOST_ROWS), _further_rows(ranking)) for key, ranking in long.items()
    }
    return extended(short, more) if more else short


def with_all_rows(result: Result, command: str, model: Model, table: Table, unseen: pd.DataFrame | None) -> bytes:
    """Write the workbook of a job on this table, which is ranked again if the result lists only a part of it."""
    ranked = rankings(Scored(model, table), result.provenance["target"], unseen) if is_cut_short(result) else []
    return workbook(result, command, ranked)


def _first_part(ranking: Ranking) -> Sheet:
    """List the first rows again, since an earlier release may have given them other columns."""
    first = ranking.sheet(slice(MOST_ROWS_KEPT))
    if len(ranking) >= MOST_ROWS or len(first.columns) > MOST_COLUMNS:
        first.note = sentences(first.note, say("A worksheet cannot hold all of it; predictions.csv does."))
    return first


def _further_rows(ranking: Ranking) -> Iterator[Xml]:
    """Yield the rows that follow the first part, as many as a worksheet holds."""
    ranks = np.arange(MOST_ROWS_KEPT, min(len(ranking), MOST_ROWS - 1))

    def block(part: slice) -> Xml:
        cells, _ = ranking.cells(ranks[part])
        row_numbers = ranks[part] + 2  # They count from 1, and the header is the first.
        return rows_xml(cells.reset_index(names="place").iloc[:, :MOST_COLUMNS], row_numbers)

    with one_blas_thread():
        yield from in_turn(block, small_blocks(len(ranks), len(ranking.table.columns)))


def _worksheet_names(sheets: Sequence[Sheet]) -> dict[str, str]:
    """In English the keys serve, which programs rely on. Other languages get the titles, where these differ."""
    names: dict[str, str] = {}
    for sheet in sheets:
        title = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", " ", render(sheet.title))[:LONGEST_NAME].strip()
        keeps_key = spoken() == "en" or sheet.key in READ_BACK or title.lower() in map(str.lower, names.values())
        names[sheet.key] = sheet.key if keeps_key else title
    return names


def _summary(result: Result, sheets: Sequence[Sheet], command: str) -> Sheet:
    rows: list[list[Cell]] = [[say("variant"), result.choice.label]] if result.choice else []
    rows += [[say("conclusion"), sentence] for sentence in (*result.summary, result.verdict) if sentence]
    rows += [[say("what to do"), sentence] for sentence in result.advice]
    rows += [[say("notice"), sentence] for sentence in (*result.notices, *result.reading)]
    rows += [[sheet.key, sheet.note] for sheet in sheets if sheet.note]
    rows += [[label, result.metrics[name]] for name, label in METRIC_LABELS.items() if name in result.metrics]
    rows += [[label, words] for label, words, _ in settings_in_words(result.provenance).values()]
    rows.append([say("command"), command])
    columns = {"item": say("item"), "value": say("value")}
    return Sheet(key=render(say("summary")), title=say("Summary"), columns=columns, rows=rows)


def _record(result: Result) -> Sheet:
    """List every figure and setting under the name that programs know it by."""
    rows: list[list[Cell]] = [[name, value] for name, value in result.metrics.items()]
    rows += [[name, _written(value)] for name, value in result.provenance.items()]
    return Sheet(
        key=render(say("for programs")), title="", columns={"item": say("item"), "value": say("value")}, rows=rows
    )


def _written(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
