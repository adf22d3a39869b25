"""Surveying an OpenDocument spreadsheet before it is loaded, since calamine writes out whatever it repeats."""

import io
from collections import defaultdict
from xml.parsers import expat
from zipfile import ZipFile

from xlsxwriter.utility import xl_rowcol_to_cell

from riskmill.core.errors import InputError
from riskmill.core.result.messages import say
from riskmill.core.tables import limits
from riskmill.core.tables.hidden import Hidden
from riskmill.core.tables.sheet import Merge

_CONTENT = "content.xml"
_CELLS = ("table:table-cell", "table:covered-table-cell")
_FILLING = {f"office:{kind}value" for kind in ("", "string-", "date-", "time-", "boolean-")}
_FILLING |= {"office:value-type", "table:formula"}


class Survey:
    """What calamine does not tell of each sheet, by its name: the merged cells, and the hidden rows and columns."""

    _rows: range
    _columns: range

    def __init__(self) -> None:
        self.merges = defaultdict[str, list[Merge]](list)
        self.hidden = defaultdict[str, Hidden](Hidden)
        self._earlier_cells = self._characters = 0
        self._height = self._width = 0
        self._start_sheet("")

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in _CELLS:
            self._start_cell(attributes)
        elif tag == "table:table-row":
            self._rows = self._next_lines(self._rows, attributes, "table:number-rows-repeated")
            self._cells = range(0)
            if _is_hidden(attributes):
                self.hidden[self._sheet].rows.append(self._rows)
        elif tag == "table:table-column":
            self._columns = self._next_lines(self._columns, attributes, "table:number-columns-repeated")
            if _is_hidden(attributes):
                self.hidden[self._sheet].columns.append(self._columns)
        elif tag == "text:s":
            self._count_characters(_count(attributes, "text:c"))
        elif tag == "table:table":
            self._start_sheet(attributes.get("table:name", ""))

    def text(self, characters: str) -> None:
        self._count_characters(len(characters))

    def _start_sheet(self, name: str) -> None:
        self._earlier_cells += self._height * self._width
        self._sheet, self._height, self._width, self._copies = name, 0, 0, 0
        self._rows = self._columns = self._cells = range(0)

    def _start_cell(self, attributes: dict[str, str]) -> None:
        self._cells = self._next_lines(self._cells, attributes, "table:number-columns-repeated")
        self._copies = 0
        if _FILLING.isdisjoint(attributes):
            return
        if self._rows.stop > self._height or self._cells.stop > self._width:
            self._height, self._width = self._rows.stop, max(self._width, self._cells.stop)
            self._check_extent()
        self._copies = len(self._rows) * len(self._cells)
        self._count_characters(sum(len(attributes[key]) for key in _FILLING & attributes.keys()))
        if (spanned := _count(attributes, "table:number-rows-spanned")) > 1:
            top, left = self._rows.start, self._cells.start
            self.merges[self._sheet].append(((top, left), (min(top + spanned - 1, limits.MOST_ROWS), left)))

    @staticmethod
    def _next_lines(last: range, attributes: dict[str, str], repeats: str) -> range:
        return range(last.stop, last.stop + _count(attributes, repeats))

    def _check_extent(self) -> None:
        limits.check(say("columns"), self._width, limits.MOST_COLUMNS)
        limits.check(say("rows"), self._height - 1, limits.MOST_ROWS)
        if self._earlier_cells + self._height * self._width > limits.MOST_OBJECT_CELLS:
            raise InputError(
                say(
                    "The sheet '{name}' reaches {cell}, so the workbook has more than the limit of {limit:,} cells. "
                    "Delete what lies far from the table, or save it as .xlsx.",
                    name=self._sheet,
                    cell=xl_rowcol_to_cell(self._height - 1, self._width - 1),
                    limit=limits.MOST_OBJECT_CELLS,
                ),
                "file",
            )

    def _count_characters(self, count: int) -> None:
        self._characters += count * self._copies
        if self._characters > limits.MOST_UNPACKED_BYTES:
            limits.check(say("bytes when unpacked"), self._characters, limits.MOST_UNPACKED_BYTES)


def is_ods(content: bytes) -> bool:
    with ZipFile(io.BytesIO(content)) as archive:
        return _CONTENT in archive.namelist()


def survey(content: bytes) -> Survey:
    """Hold the workbook to the limits, in little memory. Empty rows and columns after the last cell do not count."""
    found, parser = Survey(), expat.ParserCreate()
    parser.StartElementHandler, parser.CharacterDataHandler = found.start, found.text
    with ZipFile(io.BytesIO(content)) as archive:
        limits.check_archive(archive)
        with archive.open(_CONTENT) as xml:
            while chunk := xml.read(2**20):
                parser.Parse(chunk)
            parser.Parse(b"", True)
    return found


def _count(attributes: dict[str, str], name: str) -> int:
    written = attributes.get(name, "1")
    if not written.isdecimal() or len(written) > 18 or int(written) < 1:
        raise expat.ExpatError(f"{name}={written[:20]}")
    return int(written)


def _is_hidden(attributes: dict[str, str]) -> bool:
    return attributes.get("table:visibility", "visible") != "visible"
