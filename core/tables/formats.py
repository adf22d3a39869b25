"""From a file's bytes to a grid of cells. The content decides the format, never the file's name."""

import csv
import io
import json
import re
import zipfile
import zlib
from dataclasses import dataclass, field
from typing import Any

import charset_normalizer
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from riskmill.core.errors import InputError, listing, unknown
from riskmill.core.tables import delimited, limits, matlab
from riskmill.core.tables.grid import Grid
from riskmill.core.tables.table import Reading

# A code fence or a comment that came along when the text was copied.
_WRAPPING = re.compile(rb"\s*(```|//).*\n")
_FORMATS = "Save the table as .xlsx, .xls, CSV, text, .mat or JSON."


@dataclass(frozen=True)
class Source:
    """A file's cells, and the choices that led to them."""

    grid: Grid
    choices: dict[str, Any] = field(default_factory=dict)
    sheets: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def open_source(content: bytes, reading: Reading) -> Source:
    """Open a file of any format that is read."""
    limits.check("bytes", len(content), limits.MOST_BYTES)
    if not content or content.isspace():
        raise InputError("The file is empty.", "file")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _workbook(content, reading.sheet)
    if content.startswith(b"MATLAB") and content[126:128] in (b"IM", b"MI"):
        grid, variables, notes = matlab.open_variables(content, reading.sheet)
        return Source(grid, {"sheet": reading.sheet}, variables, notes)
    text, encoding = _decode(content, reading.encoding)
    if wrapping := _WRAPPING.match(text):
        text = text[wrapping.end() :].rstrip().removesuffix(b"```")
    start = text[:200].lstrip().lower()
    binary = len(re.findall(rb"[\0-\x08]", text[:2000])) > 2
    if binary or start.startswith((b"%pdf", b"{\\rtf", b"<!doctype", b"<html", b"<?xml", b"<table")):
        raise InputError(f"This is not a table: it is a document, a web page or a binary file. {_FORMATS}", "file")
    guessed = not reading.encoding and encoding in ("gb18030", "cp1252")
    notes = [f"The text was read as {encoding}. If names look wrong, give its encoding."] if guessed else []
    if re.match(rb'\[\s*[\[{\]]|\{\s*["}]', start):
        return Source(_json(text), {"encoding": encoding}, notes=notes)
    try:
        return Source(delimited.split(text, reading.delimiter), {"encoding": encoding}, notes=notes)
    except (csv.Error, pa.ArrowInvalid):
        raise InputError("This is not a table, or a quotation mark in it never closes.", "file") from None


def _decode(content: bytes, encoding: str | None) -> tuple[bytes, str]:
    """Return the text as UTF-8, and the encoding that it had."""
    candidates = [encoding] if encoding else ["utf_8", "utf_16", "utf_16_le", "gb18030", "cp1252"]
    # Tables are full of symbols, so no decoding is rejected for looking untidy. Valid UTF-8 is no accident.
    matches = charset_normalizer.from_bytes(content, cp_isolation=candidates, steps=1, chunk_size=2**16, threshold=99)
    found = next((m for m in matches if m.encoding == "utf_8" and b"\0" not in content[:50]), matches.best())
    if found is None:
        kinds = encoding or "UTF-8, UTF-16, GBK or cp1252"
        raise InputError(f"This is not a table in {kinds}. {_FORMATS} Or give its encoding.", "encoding")
    if not encoding and found.encoding == "gb18030" and not re.search(rb"[\x80-\xff].?[\x80-\xff]", content):
        return _decode(content, "cp1252")  # °C is also valid GBK, but in Chinese such bytes do not all stand alone.
    return str(found).removeprefix("\ufeff").removesuffix("\x1a").encode(), found.encoding


def _workbook(content: bytes, wanted: str | None) -> Source:
    try:
        if content.startswith(b"PK"):
            _check_unpacked_size(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if wanted is not None and wanted not in book.sheet_names:
            raise unknown("sheet", wanted, book.sheet_names, "sheet")
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=True) for name in ([wanted] if wanted else visible)]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"The workbook cannot be opened: it is cut off, damaged, locked by a password or not a workbook ({error}).",
            "file",
        ) from None
    if not any(sheet.height for sheet in sheets):
        raise InputError("The workbook's sheet is empty.", "file")
    grids = ((sheet, _cells(sheet)) for sheet in sheets if sheet.height)
    first = next(grids)
    sheet, grid = first if _has_table(first[1]) else next((pair for pair in grids if _has_table(pair[1])), first)
    others = [each.name for each in sheets if each.height and each.name != sheet.name]
    notes = [f"Read the sheet '{sheet.name}', and not {listing(others)}."] if others else []
    return Source(grid, {"sheet": sheet.name}, book.sheet_names, notes)


def _has_table(grid: Grid) -> bool:
    """Tell a sheet of data from a cover or a page of notes."""
    filled = grid.filled()
    return (filled >= 2).sum() >= 5 or (filled >= 3).sum() >= 2


def _cells(sheet: Any) -> Grid:
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    return Grid.of_rows(rows)


def _check_unpacked_size(content: bytes) -> None:
    """Refuse before opening, since the whole rectangle up to a sheet's farthest cell is held in memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.check("bytes when unpacked", sum(p.file_size for p in archive.infolist()), limits.MOST_UNPACKED_BYTES)
        for part in archive.namelist():
            if part.startswith("xl/worksheets/") and part.endswith(".xml"):
                xml = archive.read(part)
                letters = max(
                    set(re.findall(rb' r="([A-Z]+)\d+"[^>/]*><', xml)), key=lambda x: (len(x), x), default=b"A"
                )
                columns = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
                last = re.findall(rb' r="[A-Z]+(\d+)"', xml[: max(xml.rfind(b"v>"), xml.rfind(b"is>"), 0)][-40_000:])
                limits.check_shape(int(last[-1]) if last else 1, columns, limits.MOST_WORKBOOK_CELLS)


def _json(text: bytes) -> Grid:
    """Read records, one list or one for each line, or else rows or named columns."""
    try:
        by_line = re.match(rb"\s*\{[^\n]*\}\s*\n\s*\{", text)
        data = [json.loads(line) for line in text.splitlines() if line.strip()] if by_line else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The JSON is cut off, damaged or nested too deeply: {error}.", "file") from None
    if isinstance(data, dict):
        lists = {name: value for name, value in data.items() if isinstance(value, list) and value}
        nested = [value for value in lists.values() if isinstance(value[0], dict | list)]
        if nested:
            data = (
                [lists["columns"], *nested[0]] if "columns" in lists and isinstance(nested[0][0], list) else nested[0]
            )
        elif len({len(value) for value in lists.values()}) == 1:
            data = [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
        elif data and all(isinstance(value, dict) for value in data.values()):
            keys = dict.fromkeys(key for column in data.values() for key in column)
            limits.check_shape(len(keys), len(data))
            data = [{name: column.get(key) for name, column in data.items()} for key in keys]
        else:
            data = [data]
    if data and all(isinstance(row, list) for row in data):
        limits.check_shape(len(data), max(map(len, data)))
        return Grid.of_rows(data)
    if not data or not all(isinstance(row, dict) for row in data):
        raise InputError('The JSON holds no table. Write it as records: [{"column": value, ...}, ...].', "file")
    names = list(dict.fromkeys(name for row in data for name in row))
    limits.check_shape(len(data), len(names))
    return Grid.of_named(names, [[row.get(name) for name in names] for row in data])
