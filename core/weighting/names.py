"""An indicator's name as a standard prints it and as a table's header has it, with its unit."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from riskmill.core.tables.sought import bare_name

_BRACKETS = re.compile(r"[(\[【]([^)\]】]*)[)\]】]")
_AFTER_SLASH = re.compile(r"/([(a-z%‰°μ].*)")
_CODE = re.compile(r"^[a-z]\d+(?=[^\x00-\x7f])|(?<=[^\x00-\x7f])[a-z]\d+$|(?<=[a-z])值$")
_ONE_UNIT = r"(?:[kcmμn]?(?:m[23]?|g|l)|[kmg]?pa|t|s|min|h|d|a)"
_UNIT = re.compile(rf"{_ONE_UNIT}(?:/{_ONE_UNIT})?|[%‰]|pp[mb]|[万亿]?[元人吨]")


def matched(names: list[str], columns: Iterable[str]) -> dict[str, str]:
    """Return the column of each name that has one. Case, spacing, units and codes such as C1 need not agree."""
    free, column_of = list(columns), dict[str, str]()
    forms: list[tuple[Callable[[str], str], Callable[[str], str]]] = [
        (str, str),
        (bare_name, bare_name),
        (_stem_and_remarks, _stem_and_remarks),
        (_stem, _stem),
        (_remarks, _stem),
        (_stem, _remarks),
    ]
    for of_name, of_column in forms:
        unmatched = [name for name in names if name not in column_of]
        own, theirs = Counter(map(of_name, unmatched)), Counter(map(of_column, free))
        alike = {form: column for column in free if (form := of_column(column)) and own[form] == theirs[form] == 1}
        for name in unmatched:
            if (column := alike.get(of_name(name))) and not _differ(name, column):
                column_of[name] = column
                free.remove(column)
    return column_of


def unit_of(name: str) -> str | None:
    """Return the unit that a name ends in or has in brackets, if it is a usual one."""
    folded = bare_name(name)
    return next(filter(None, map(as_unit, _BRACKETS.findall(folded) + _AFTER_SLASH.findall(folded))), None)


def as_unit(cell: str) -> str | None:
    """Spell a usual unit in one way: (ug·L⁻¹) is μg/l."""
    folded = bare_name(cell).strip("()").replace("ug", "μg").replace("^", "")
    folded = re.sub(r"[·⋅•]([a-zμ]+)[-−](?:1|([23]))$", r"/\1\2", folded)
    return folded if _UNIT.fullmatch(folded) else None


def _stem(name: str) -> str:
    return _CODE.sub("", _AFTER_SLASH.sub("", _BRACKETS.sub("", bare_name(name))).rstrip("/")) or name


def _remarks(name: str) -> str:
    """Return what the brackets hold besides a unit, such as an abbreviation."""
    without_unit = _AFTER_SLASH.sub(lambda found: "" if found[1][0] == "(" else found[0], bare_name(name))
    return " ".join(each for each in _BRACKETS.findall(without_unit) if "/" not in each and not as_unit(each))


def _stem_and_remarks(name: str) -> str:
    return f"{_stem(name)} {_remarks(name)}"


def _differ(name: str, column: str) -> bool:
    """颗粒物(PM10) is not 颗粒物(PM2.5)."""
    return len({_remarks(name), _remarks(column)} - {""}) > 1
