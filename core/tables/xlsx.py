"""The sheets of an .xlsx file as XML: rewriting those that calamine cannot read, and finding what it does not tell."""

import io
import posixpath
import re
import string
from array import array
from functools import lru_cache
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np

from riskmill.core.result.messages import say
from riskmill.core.tables import limits
from riskmill.core.tables.hidden import Hidden
from riskmill.core.tables.sheet import is_sparse

_FILLED_COLUMN = re.compile(rb""" r=["']([A-Z]{1,3})\d+["'][^>/]*>""")
_ROW_NUMBER = re.compile(rb""" r=["'](\d{1,9})["']""")
_REFERENCE = re.compile(rb"""\sr=["'](?P<letters>[A-Z]{0,3})(?P<row>\d{1,9})["']""")
_ROW_OR_CELL = re.compile(rb"<(?P<prefix>\w+:|)(?P<name>row|c)(?P<attributes>[\s/][^>]*|)>")
_ROW_OR_COLUMN = re.compile(rb"<(?:\w+:)?(?P<name>row|col)(?P<attributes>[\s/][^>]*|)>")
_HIDDEN = re.compile(rb"""hidden=["'](?:1|true)["']""")
_BOUND = re.compile(rb"""\s(?:min|max)=["'](\d{1,9})["']""")
_STYLED_NUMBER = re.compile(
    rb"""\ss=["']\d+["'](?P<rest>[^>]*(?<!/)>\s*
    (?:<(?:\w+:)?f\b[^>]*>(?:[^<]*</(?:\w+:)?f>)?\s*)?
    <(?:\w+:)?v>(?P<number>-?\d+\.?\d*(?:[eE][-+]?\d+)?)<)""",
    re.VERBOSE,
)
# Python's longest duration, in days. The last date comes long before.
_MOST_DAYS = 999_999_999
# Enough columns for all the cells that a sheet may have to fit within its rows.
_STACK_LETTERS = string.ascii_uppercase.encode()
STACK_WIDTH = len(_STACK_LETTERS)


def stack_sparse_sheets(content: bytes) -> tuple[bytes, dict[str, np.ndarray]]:
    """Move the cells of each mostly empty sheet into one block, since calamine holds a sheet's whole rectangle.

    Return the new file and, for each such sheet by name, the row and column that each cell came from,
    in the order in which they fill the block's rows of `STACK_WIDTH` cells.
    """
    rewritten, origins = {}, {}
    with ZipFile(io.BytesIO(content)) as archive:
        limits.check_archive(archive)
        for name, part in _sheet_parts(archive).items():
            xml = archive.read(part)
            rows, columns, filled = _extent(xml)
            limits.check(say("cells"), filled - columns, limits.MOST_OBJECT_CELLS)
            if is_sparse(rows, columns, filled):
                rewritten[part], origins[name] = _stack(xml)
        return (_repack(archive, rewritten) if rewritten else content), origins


def unformat_huge_numbers(content: bytes) -> bytes:
    """Take the format off every number that is too large to be a date or a duration."""

    def unformat(cell: re.Match[bytes]) -> bytes:
        return cell["rest"] if abs(float(cell["number"])) >= _MOST_DAYS else cell[0]

    with ZipFile(io.BytesIO(content)) as archive:
        parts = _sheet_parts(archive).values()
        return _repack(archive, {part: _STYLED_NUMBER.sub(unformat, archive.read(part)) for part in parts})


def find_hidden(content: bytes, name: str) -> Hidden:
    """Return the rows and columns of a sheet that are hidden, by hand or by a filter."""
    with ZipFile(io.BytesIO(content)) as archive:
        part = _sheet_parts(archive).get(name)
        xml = archive.read(part) if part else b""
    hidden, row = Hidden(), -1
    if not _HIDDEN.search(xml):
        return hidden
    for tag in _ROW_OR_COLUMN.finditer(xml):
        attributes = tag["attributes"]
        if tag["name"] == b"row":
            reference = _REFERENCE.search(attributes)
            row = int(reference["row"]) - 1 if reference else row + 1
            if _HIDDEN.search(attributes):
                hidden.rows.append(range(row, row + 1))
        elif _HIDDEN.search(attributes) and (bounds := list(map(int, _BOUND.findall(attributes)))):
            hidden.columns.append(range(min(bounds) - 1, max(bounds)))
    return hidden


def _sheet_parts(archive: ZipFile) -> dict[str, str]:
    """Return the path in the archive of each sheet, by its name."""
    parts = {part.lower().replace("\\", "/"): part for part in archive.namelist()}
    book, links = parts.get("xl/workbook.xml"), parts.get("xl/_rels/workbook.xml.rels")
    if book is None or links is None:
        return {}
    targets = {link.get("Id"): link.get("Target", "") for link in ElementTree.fromstring(archive.read(links))}
    found = {}
    for sheet in ElementTree.fromstring(archive.read(book)).iterfind(".//{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        path = posixpath.normpath(posixpath.join("/xl", targets.get(link, ""))).lstrip("/").lower()
        if path in parts:
            found[sheet.get("name", "")] = parts[path]
    return found


def _extent(xml: bytes) -> tuple[int, int, int]:
    """Return a sheet's last row, last column and number of filled cells. The size that it declares may be untrue."""
    letters = _FILLED_COLUMN.findall(xml)
    columns = max(map(_column_index, set(letters)), default=0) + 1
    # Rows need not be numbered, and then their cells are.
    last_cells = _REFERENCE.finditer(xml, max(xml.rfind(b" r="), 0))
    rows = [*_ROW_NUMBER.findall(xml), *(cell["row"] for cell in last_cells)]
    return max(map(int, rows), default=1), columns, len(letters)


def _stack(xml: bytes) -> tuple[bytes, np.ndarray]:
    origins = array("q")
    row = column = -1

    def move(tag: re.Match[bytes]) -> bytes:
        nonlocal row, column
        attributes = tag["attributes"]
        # A row or a cell with no reference follows the one before it.
        reference = _REFERENCE.search(attributes)
        if tag["name"] == b"row":
            row, column = (int(reference["row"]) - 1 if reference else row + 1), -1
            return tag[0]
        if reference:
            row, column = int(reference["row"]) - 1, _column_index(reference["letters"])
            attributes = attributes.replace(reference[0], b"")
        else:
            column += 1
        if attributes.endswith(b"/"):
            return b""
        new_row, new_column = divmod(len(origins) // 2, STACK_WIDTH)
        origins.extend((row, column))
        return b'<%bc r="%c%d"%b>' % (tag["prefix"], _STACK_LETTERS[new_column], new_row + 1, attributes)

    stacked = _ROW_OR_CELL.sub(move, xml)
    return stacked, np.asarray(origins).reshape(-1, 2)


@lru_cache(maxsize=2**14)
def _column_index(letters: bytes) -> int:
    """Count from 0 for A."""
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _repack(archive: ZipFile, rewritten: dict[str, bytes]) -> bytes:
    content = io.BytesIO()
    with ZipFile(content, "w") as copy:
        for part in dict.fromkeys(archive.namelist()):
            copy.writestr(part, rewritten.get(part) or archive.read(part))
    return content.getvalue()
