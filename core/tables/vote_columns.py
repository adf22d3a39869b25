"""Recognising a table of experts' votes by grade, and what each of its columns is for."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from riskmill.core.tables import grades, words
from riskmill.core.tables.keys import Groups, key_of
from riskmill.core.tables.naming import is_serial, is_subject, naming_columns
from riskmill.core.tables.table import Column, Table
from riskmill.core.tables.values import is_number, plain

FEWEST_GRADES = 3
_ABSTAINING, _ROUNDING = 0.2, 0.03
_INDICATORS = re.compile(r".*(指标|因素|因子|准则|风险(源|事件|项)|indicator|factor|criteri(on|a)).*")
_CRITERIA = re.compile(r".*(准则|一级|维度|类别|分类|要素|criteri(on|a)|dimension|category|group|aspect).*")
_WEIGHT = re.compile(r".*(权重|权值|权数|weight).*|wi?")
_TOTAL = re.compile(r".*(合计|总计|小计|总数|总票数|人数|专家数).*|(total|sum|n|votes|experts)\b.*")


class VoteColumns(BaseModel):
    """The columns of a table of votes."""

    grades: list[str] = Field(min_length=2, description="The safest first.")
    indicator: str | None = Field(None, description="Names each row's indicator; null if the rows are objects.")
    criteria: list[str] = []
    objects: list[str] = []
    weights: list[str] = []
    ambiguous: bool = Field(False, description="Whether the grades' names leave open which end is the riskiest.")


def named_as_grades(names: Sequence[str]) -> grades.Order | None:
    """Return those of the names that are on one scale. Bare numbers may as well be cases or years."""
    known = grades.known([name for name in names if not is_number(name) and not _INDICATORS.fullmatch(plain(name))])
    return grades.natural_order(known) if len(known) >= FEWEST_GRADES else None


def find_votes(table: Table, period: str | None = None) -> VoteColumns | None:
    """Describe the table if its rows are counts or shares of votes that add up to about the same."""
    numeric = [column.name for column in table.columns if column.kind in ("number", "empty") and column.name != period]
    order = named_as_grades(numeric) if len(numeric) <= 40 else None
    if order is None:
        return None
    others = [column for column in table.columns if column.name not in (*order.grades, period)]
    weights = [each.name for each in others if each.kind == "number" and _WEIGHT.fullmatch(plain(each.name))]
    others = [each for each in others if each.name not in weights and not _TOTAL.fullmatch(plain(each.name))]
    found = VoteColumns(grades=order.grades, ambiguous=order.ambiguous)

    if indicator := _indicator_column(table, others):
        found.indicator, found.weights = indicator.name, weights
        _sort_labels(found, table, [each for each in others if each is not indicator], period)
        keys = [key_of(table, name) for name in found.objects]
    elif weights or len(table.frame) < 2 or any(_is_measured(each) for each in others):
        return None
    else:
        found.objects, keys = naming_columns(table, [*order.grades, period or ""]), []
    counts = table.frame[order.grades]
    is_read = all(dtype == np.float64 for dtype in counts.dtypes)
    return found if is_read and _are_votes(counts.fillna(0).to_numpy(), Groups.of(keys, len(counts))) else None


def _is_measured(column: Column) -> bool:
    return column.role == "indicator" and column.kind in ("number", "grade")


def _indicator_column(table: Table, columns: list[Column]) -> Column | None:
    """Of the columns whose titles speak of indicators, return the finest; a name is better than a code."""
    titled = [each for each in columns if _INDICATORS.fullmatch(plain(each.name)) and _is_label(table, each)]

    def merit(column: Column) -> tuple[bool, bool, int]:
        return not is_serial(column), not _CRITERIA.fullmatch(plain(column.name)), key_of(table, column.name).count

    return max(reversed(titled), key=merit, default=None)


def _is_label(table: Table, column: Column) -> bool:
    is_measured = column.kind == "number" and column.role != "label" and not is_subject(column)
    is_remark = words.REMARK.fullmatch(plain(column.name))
    return not is_measured and not is_remark and bool(table.frame[column.name].iloc[:1].notna().all())


def _sort_labels(found: VoteColumns, table: Table, columns: list[Column], period: str | None) -> None:
    """Tell criteria, which divide the indicators, from objects, under which the indicators come again."""
    assert found.indicator
    rows, names = len(table.frame), list(table.frame)
    indicators = key_of(table, found.indicator)
    within = Groups.of([indicators, *([key_of(table, period, "period")] if period else [])], rows)
    for column in (each for each in columns if _is_label(table, each)):
        title, key = plain(column.name), key_of(table, column.name)
        if _INDICATORS.fullmatch(title) or _CRITERIA.fullmatch(title):
            found.criteria += [] if is_serial(column) else [column.name]
        elif key.count == rows > 1:
            continue
        elif (finer := Groups.of([within, key], rows)).count > within.count:
            found.objects.append(column.name)
            within = finer
        elif key.count == 1 or (is_subject(column) and not found.objects):
            found.objects += [column.name] if is_subject(column) else []
        elif names.index(column.name) < names.index(found.indicator) and not is_serial(column):
            divides = Groups.of([indicators, key], rows).count == indicators.count
            found.criteria += [column.name] if divides else []


def _are_votes(counts: np.ndarray, objects: Groups) -> bool:
    """Shares must add up to 1 or 100. Counts may fall a little short, and each object may have its own experts."""
    sums = counts.sum(axis=1)
    voted = sums > 0
    if (counts < 0).any() or voted.mean() <= 0.5:
        return False
    counts, sums = counts[voted], sums[voted]
    if any(np.allclose(sums, whole, rtol=_ROUNDING, atol=0) for whole in (1, 100)):
        return True
    usual = pd.Series(sums).groupby(objects.codes[voted]).transform("quantile", interpolation="higher").to_numpy()
    are_whole = (counts == counts.round()).all()
    are_near = (np.abs(sums - usual) <= np.maximum(1, _ABSTAINING * usual)).all()
    are_estimates = (np.diff(counts) > 0).all() and (sums != usual).any()  # A low, a likely and a high one.
    mostly_agree = (np.abs(sums - usual) <= 1).mean() > 0.5
    return bool(are_whole and are_near and mostly_agree and not are_estimates)
