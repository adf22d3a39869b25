"""Which part of an indicator system's sheet says what."""

import re
from dataclasses import dataclass
from itertools import dropwhile

from riskmill.core.errors import InputError
from riskmill.core.result.messages import listing, say
from riskmill.core.tables import words
from riskmill.core.tables.cells import Cells
from riskmill.core.tables.grades import natural_order
from riskmill.core.tables.grid import Row
from riskmill.core.tables.values import number_in, plain

FIELD = "params.system"
_PURPOSES = {
    "weight": re.compile(r".*(weights?|权重|权值|权系数).*|wi?"),
    "direction": re.compile(r"directions?|riskiest when|(指标)?(方向|属性|性质|类型)|(indicator )?type|polarity|极性"),
    "categories": re.compile(r"categories|类别顺序"),
    "open": re.compile(r"open ends|两端开放"),
    "unit": re.compile(rf"{words.UNIT_LABEL.pattern}|.*单位"),
    "aside": re.compile(
        r"no|nr|#|id|code|symbol|notes?|remarks?|source|description|definition|rank|averaging (time|period)"
        r"|detection limit|.*(序号|编号|代号|代码|符号|备注|说明|含义|释义|解释|来源|依据|方法|排序|排名)"
        r"|(平均|取值)时间|检出限|实测值"
    ),
}
_NAMES = re.compile(
    r"(sub-?)?(indicator|index|variable|factor|parameter|item|criteri(on|a)|dimension|goal|name)(e?s)?"
    r"( ?\d| layer| name)?"
    r"|.{0,6}(指标|变量|因素|因子|项目|参数|准则|目标|要素|维度)(名称|层)?"
)
_GRADES = re.compile(r"(risk )?(grade|level|class)(e?s)?|.{0,4}(等级|级别|类别|分级)")
_OVERALL = re.compile(r"综合|组合|合成|总权|全局|最终|global|combined|overall|final")
_SIGN = re.compile(r"[<≤≦>≥≧]=?")


@dataclass(frozen=True)
class Layout:
    """A sheet's rows of indicators, with their numbers in the file, and its columns by purpose.

    `levels` are the columns of names, from the broadest criterion to the indicator. Any may have one of the `weights`.
    """

    titles: list[str]
    rows: dict[int, Row]
    levels: list[int]
    weights: dict[int, int]
    grades: list[int]
    others: dict[str, int]

    def cell(self, row: Row, purpose: str) -> str | None:
        return row[self.others[purpose]] if purpose in self.others else None


def find_layout(cells: Cells) -> Layout:
    """Find the header below any title, turn a sheet whose grades are in rows, and sort the columns."""
    below_title = dropwhile(lambda numbered: sum(map(bool, numbered[1])) < 2, enumerate(cells, 1))
    rows = {number: row for number, row in below_title if any(row) and not _is_note(row)}
    if _has_grades_in_rows(list(rows.values())):
        rows = dict(enumerate(map(list, zip(*rows.values(), strict=True)), 1))
    if len(rows) < 2:
        raise InputError(say("The indicator system needs a header, and a row for each indicator."), FIELD)
    top, second = list(rows)[:2]
    header = rows.pop(top)
    if _continues_header(header, rows[second]):
        header = [lower or upper for upper, lower in zip(header, rows.pop(second), strict=True)]
    titles = [title or "" for title in header]

    purposes = {column: _purpose(title, [row[column] for row in rows.values()]) for column, title in enumerate(titles)}
    plain_columns = [column for column, purpose in purposes.items() if purpose is None]
    if not plain_columns:
        raise InputError(say("The indicator system has no column of names. Title it 'indicator'."), FIELD)
    last = max(
        (column for column in plain_columns if _NAMES.fullmatch(plain(titles[column]))), default=plain_columns[0]
    )
    levels = [column for column in plain_columns if column <= last]
    weights = _weights_by_level(levels, {each: titles[each] for each in purposes if purposes[each] == "weight"})
    others = {purpose: column for column, purpose in purposes.items() if purpose}
    return Layout(titles, rows, levels, weights, [column for column in plain_columns if column > last], others)


def _is_note(row: Row) -> bool:
    first, *others = filter(None, row)
    return not others and bool(words.NOTE.fullmatch(plain(first)))


def _purpose(title: str, cells: Row) -> str | None:
    filled = [plain(cell) for cell in cells if cell]
    if filled and all(map(_SIGN.fullmatch, filled)):
        return "sign"
    if not filled and not title:
        return "aside"
    return next((purpose for purpose, titles in _PURPOSES.items() if titles.fullmatch(plain(title))), None)


def _weights_by_level(levels: list[int], titles: dict[int, str]) -> dict[int, int]:
    """Give each column of weights to the names on its left, or all in order if they stand together at the end.

    The indicators' overall weights, where they stand beside other weights of theirs, need none of the rest.
    """
    last = [column for column in titles if column > levels[-1]]
    if len(last) > 1 and (overall := [column for column in last if _OVERALL.search(plain(titles[column]))]):
        return {levels[-1]: overall[-1]}
    if len(titles) == len(levels):
        return dict(zip(levels, titles, strict=True))
    if len(last) > 1:
        fault = say(
            "The indicator system has several weights for each indicator: {titles}. "
            "Keep one column, or title the one to use 'overall weight'.",
            titles=listing(titles[column] for column in last),
        )
        raise InputError(fault, FIELD)
    return {max((level for level in levels if level < column), default=levels[-1]): column for column in titles}


def _has_grades_in_rows(rows: list[Row]) -> bool:
    if len(rows) < 3:
        return False
    across = [cell for cell in rows[0][1:] if cell]
    down = [row[0] for row in rows[1:] if row[0] and _purpose(row[0], []) is None]
    if _GRADES.fullmatch(plain(rows[0][0] or "")):
        return natural_order(across) is None
    are_words = all(number_in(cell) is None for cell in down)
    return are_words and natural_order(down) is not None and natural_order(across, graded=True) is None


def _continues_header(header: Row, row: Row) -> bool:
    """Recognise the grades' names under a merged title: where the header names the indicators, they have nothing."""
    named = [column for column, title in enumerate(header) if _NAMES.fullmatch(plain(title or ""))]
    column = named[-1] if named else 0
    return row[column] in (None, header[column]) and any(row[1:])
