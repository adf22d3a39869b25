"""SPSS and Stata files, whose columns come with value labels and codes for no value."""

import codecs
import pickle
import re
import subprocess
import sys
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from riskmill.core.errors import InputError
from riskmill.core.result.messages import say
from riskmill.core.tables import decoding, limits, readstat_process, spss, stata
from riskmill.core.tables.grid import Declared, Grid, Source, text_column

Columns = dict[str, list[Any]]
# The library knows only some spellings of these formats.
_DATE_FORMAT = re.compile(r"%-?t?d.*|([AEJS]?DATE|QYR|MOYR|WKYR)\d*")
_MOMENT_FORMAT = re.compile(r"%-?t[cC].*|(DATETIME|YMDHMS)[\d.]*")
_EVERY_BYTE = "ISO-8859-1"
_MOST_SECONDS = 300


def is_labelled(start: bytes) -> bool:
    return spss.is_spss(start) or stata.is_stata(start)


def open_labelled(content: bytes, encoding: str | None) -> Source:
    """Read an SPSS or Stata file. An `encoding` overrules the one that it names."""
    if stata.is_cut_off(content):
        raise _damaged(say("its end is missing"))
    try:
        return _open(content, encoding)
    except InputError:
        raise
    except (ValueError, OverflowError, LookupError, TypeError) as error:
        raise _damaged(str(error)) from None


def _damaged(reason: str) -> InputError:
    return InputError(
        say(
            "The SPSS or Stata file cannot be opened: it is cut off, damaged or in another encoding ({reason}). "
            "Save it again, or give its encoding.",
            reason=reason,
        ),
        "file",
    )


def _open(content: bytes, encoding: str | None) -> Source:
    must_guess = not encoding and stata.is_stata(content) and not stata.is_unicode(content)
    first_try = _EVERY_BYTE if must_guess else encoding
    _, outline = _load(content, first_try, metadataonly=True)
    content = _admitted(content, first_try, outline)
    forms = [form for form in outline.original_variable_types.values() if form]
    dates = {
        "extra_date_formats": list(filter(_DATE_FORMAT.fullmatch, forms)),
        "extra_datetime_formats": list(filter(_MOMENT_FORMAT.fullmatch, forms)),
    }
    columns, about = _load(content, first_try, **dates)
    notes: list[str] = []
    if must_guess and (sample := _beyond_ascii(columns, about)):
        encoding = decoding.decode(sample, None)[1]
        notes = decoding.notes_on_guess(encoding)
        columns, about = _load(content, encoding, **dates)

    cells, declared = [], {}
    for name, stored in columns.items():
        values, declaration = _apply_labels(name, _as_shown(name, stored, about), about)
        cells.append(text_column([name, *values]))
        if declaration != Declared():
            declared[name] = declaration
    grid = Grid(cells, np.arange(len(cells[0])), named=True)
    return Source(grid, {"encoding": encoding}, notes=notes, declared=declared)


def _load(content: bytes, encoding: str | None, **options: Any) -> tuple[Columns, Any]:
    """Call pyreadstat in a process of its own."""
    is_spss = spss.is_spss(content)
    options["encoding"] = encoding and codecs.lookup(encoding).name.replace("iso8859", "iso-8859")
    # SPSS's codes for no value are kept. Stata's .a to .z become blank.
    options["user_missing"] = is_spss
    call = pickle.dumps(("read_sav" if is_spss else "read_dta", content, options))
    command = [sys.executable, "-P", readstat_process.__file__]
    try:
        done = subprocess.run(command, input=call, capture_output=True, check=True, timeout=_MOST_SECONDS)
    except subprocess.SubprocessError:
        raise _damaged(say("the library that reads it crashed or did not finish")) from None
    answer = pickle.loads(done.stdout)
    if isinstance(answer, str):
        raise _damaged(answer)
    return answer


def _admitted(content: bytes, encoding: str | None, outline: Any) -> bytes:
    """Hold the file to the limits, and return it with its number of rows filled in."""
    rows, columns = outline.number_rows, len(outline.column_names)
    if not columns:
        raise _damaged(say("it has no variables"))
    limits.check_shape(0, columns)
    widths = list(outline.variable_storage_width.values())
    if spss.is_spss(content):
        spss.check_blocks(content)
        if not rows:
            most = min(limits.MOST_ROWS, limits.MOST_UNPACKED_BYTES // max(sum(widths), 1))
            first = outline.column_names[0]
            content = spss.with_row_count(content, -1)
            rows = len(_load(content, encoding, usecols=[first], row_limit=most + 1)[0][first])
            content = spss.with_row_count(content, rows)
    limits.check_shape(rows or 0, columns, limits.MOST_OBJECT_CELLS)
    limits.check(say("bytes when unpacked"), (rows or 0) * sum(widths), limits.MOST_UNPACKED_BYTES)
    if stata.is_stata(content):
        stata.check_long_texts(content, (rows or 0) * sum(width <= 0 for width in widths))
    return content


def _beyond_ascii(columns: Columns, about: Any) -> bytes:
    """Return the bytes of the names, labels and cells that tell of the encoding."""
    labels = (each.values() for each in about.variable_value_labels.values())
    values = chain(columns, *labels, *columns.values())
    telling = dict.fromkeys(value for value in values if isinstance(value, str) and not value.isascii())
    return "\n".join(telling).encode(_EVERY_BYTE)


def _as_shown(name: str, values: list[Any], about: Any) -> list[Any]:
    """Make dates of Stata's periods, and 12.9 of its single-precision 12.8999996."""
    form = (about.original_variable_types.get(name) or "").replace("%-", "%")
    if form.startswith(stata.PERIODS):
        return [None if value is None else stata.first_day(value, form) for value in values]
    if about.readstat_variable_types[name] == "float":
        return [float(str(np.float32(value))) if isinstance(value, float) else value for value in values]
    return values


def _apply_labels(name: str, values: list[Any], about: Any) -> tuple[list[Any], Declared]:
    """Put labels in place of codes if every value has one. Codes for no value stay as they are."""
    ranges, given = about.missing_ranges.get(name, []), about.variable_value_labels.get(name, {})
    if not ranges and not given:
        return values, Declared()
    present = {value for value in values if value not in (None, "") and value == value}
    singles = {each["lo"] for each in ranges if each["lo"] == each["hi"]}
    missing = singles | {value for value in present if _within(value, ranges)}
    missing_codes = list(filter(None, _spelled(sorted(missing))))
    is_text = about.readstat_variable_types[name] == "string"
    labels = {
        code: label
        for code, label in zip(given, _spelled(given.values()), strict=True)
        if label and isinstance(code, str) == is_text and not _within(code, ranges)
    }
    answers = present - missing
    if not answers or not answers <= labels.keys():
        return values, Declared(missing_codes)
    codes = sorted(labels)
    by_code = {spelled: labels[code] for code, spelled in zip(codes, _spelled(codes), strict=True) if spelled}
    declaration = Declared(missing_codes, by_code, ordered=about.variable_measure.get(name) == "ordinal")
    return [labels.get(value, value) for value in values], declaration


def _within(value: Any, ranges: list[dict[str, Any]]) -> bool:
    return any(type(value) is type(each["lo"]) and each["lo"] <= value <= each["hi"] for each in ranges)


def _spelled(values: Iterable[object]) -> list[str | None]:
    return text_column(values).to_pylist()
