"""Refusing a file that is past a limit before it is loaded, by looking at one chunk at a time."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO

import numpy as np

from riskmill.core.errors import InputError
from riskmill.core.result.messages import say
from riskmill.core.tables import arff, counting, decoding, delimited, formats, limits, records
from riskmill.core.tables.layout import FOOT_ROWS, HEAD_ROWS, find_layout
from riskmill.core.tables.table import Reading

CHUNK = 2**20
_ENCODING_SAMPLE = 2**14
# Python's parser gives up about here.
_MOST_DEPTH = 1_000
# Every other byte is a whole character in UTF-8 and in GBK.
_MAY_BE_HALF_A_CHARACTER = bytes(range(0x30, 0x100))


def admit(stream: IO[bytes], reading: Reading | None = None) -> None:
    """Refuse a file that is too large to be read, and rewind the seekable `stream`.

    Of `reading`, the encoding, the delimiter and the header's rows matter. Workbooks and other binary files are
    held to the limit on bytes here, and to the others as they are opened.

    Raises
    ------
    InputError
        If the file has too many bytes, rows, columns or cells, or is long JSON that is cut off or nested too deeply.
    """
    try:
        size = stream.seek(0, io.SEEK_END)
        limits.check(say("bytes"), size, limits.MOST_BYTES)
        stream.seek(0)
        # So few bytes cannot make too many of anything, even as one long row above many short ones.
        tiny = size < min(limits.MOST_COLUMNS, limits.MOST_ROWS) and (size // 2) ** 2 < limits.MOST_CELLS
        if not tiny and formats.may_be_text(stream.read(128)):
            _admit_text(stream, size, reading or Reading())
    finally:
        stream.seek(0)


def _admit_text(stream: IO[bytes], size: int, reading: Reading) -> None:
    encoding = reading.encoding or _guess_encoding(stream)
    head = next(_chunks(stream, encoding), b"")
    formats.refuse_documents(head)
    if arff.is_arff(head):
        arff.check_size(_chunks(stream, encoding))
    elif records.is_json(head):
        # The parser is quick on a short file, and names the place of any damage.
        if size > CHUNK:
            _admit_json(_chunks(stream, encoding, raw=encoding == "utf_8"), head)
    elif size > limits.MOST_CELLS or not _has_few_short_lines(stream):
        _admit_delimited(stream, encoding, head, reading)


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    stream.seek(0)
    return iter(partial(stream.read, CHUNK), b"")


def _guess_encoding(stream: IO[bytes]) -> str:
    """Judge by the first bytes that are not ASCII, however late they come."""
    start = next(_blocks(stream))
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf_16"
    if formats.is_binary(start):  # As text, it can only be UTF-16 with no byte-order mark.
        return "utf_16_le"
    block = next((block for block in _blocks(stream) if not block.isascii()), None)
    if block is None:
        return "utf_8"
    first = int((np.frombuffer(block, np.uint8) > 127).argmax())
    stream.seek(first - len(block), io.SEEK_CUR)
    sample = stream.read(_ENCODING_SAMPLE).rstrip(_MAY_BE_HALF_A_CHARACTER)
    try:
        return decoding.decode(sample, None)[1]
    except InputError:
        return "utf_8"  # The reader judges by the whole file.


def _chunks(stream: IO[bytes], encoding: str, raw: bool = False) -> Iterator[bytes]:
    """Yield the text as UTF-8, or if `raw` as it is, with a line feed for every kind of line end.

    A chunk ends with a line unless that is very long, and never within a run of quotes and backslashes.
    """
    decoder = codecs.getincrementaldecoder("latin_1" if raw else encoding)("replace")
    lines = io.IncrementalNewlineDecoder(decoder, translate=True)
    held, first = b"", True
    for block in chain(_blocks(stream), [b""]):
        try:
            text = held + lines.decode(block, final=not block).encode("latin_1" if raw else "utf_8", "replace")
        except UnicodeError:  # UTF-16 with no byte-order mark
            return
        if first:
            text, first = formats.unwrap(text.removeprefix(codecs.BOM_UTF8)), False
        end = text.rfind(b"\n", len(text) // 2) + 1 or len(text.rstrip(b'"\\')) or len(text)
        yield text[:end]
        held = text[end:]
    yield held


def _has_few_short_lines(stream: IO[bytes]) -> bool:
    """Say whether the file would be within the limits even if each of its bytes began a cell."""
    lines = longest = unfinished = 0
    for block in _blocks(stream):
        codes = np.frombuffer(block, np.uint8)
        is_end = codes == ord("\n")
        if b"\r" in block:
            is_end |= codes == ord("\r")
        ends = np.flatnonzero(is_end)
        lengths = np.diff(ends, prepend=-1 - unfinished, append=len(block))
        lines, longest, unfinished = lines + len(ends), max(longest, int(lengths.max())), int(lengths[-1]) - 1
        if lines >= limits.MOST_ROWS or longest > limits.MOST_COLUMNS or (lines + 1) * longest > limits.MOST_CELLS:
            return False
    return True


def _admit_delimited(stream: IO[bytes], encoding: str, head: bytes, reading: Reading) -> None:
    delimiter = delimited.find_delimiter(head, reading.delimiter)
    # These are never part of another character, so that the text need not be decoded.
    raw = delimiter in ",;\t" and encoding in ("utf_8", "gb18030", "cp1252")
    mark = delimited.simplify(b"", delimiter)[1]
    last_chunks = [head, b""]

    def chunks() -> Iterator[bytes]:
        for chunk in filter(None, _chunks(stream, encoding, raw)):
            last_chunks[:] = last_chunks[1], chunk
            yield delimited.simplify(chunk, delimiter)[0]

    rows = counting.Groups()
    for rows in counting.count_delimited(chunks(), mark):
        limits.check_shape(rows.filled - HEAD_ROWS - FOOT_ROWS, rows.longest)
        limits.check_lines(rows.ended, rows.longest)
    if rows.filled > limits.MOST_ROWS or rows.filled * rows.longest > limits.MOST_CELLS:
        tail = b"".join(last_chunks)
        if raw:
            tail = tail.decode(encoding, "replace").encode()
        limits.check_shape(rows.filled - _rows_around_body(head, tail, reading), rows.longest)


def _rows_around_body(head: bytes, tail: bytes, reading: Reading) -> int:
    """Count the titles, headers and notes, by reading the first and last lines as one table."""
    first, last = head.split(b"\n", HEAD_ROWS)[:-1], tail.rstrip().rsplit(b"\n", FOOT_ROWS)[1:]
    # Neither part may be cut within a quoted cell.
    while b"".join(first).count(b'"') % 2:
        first.pop()
    while b"".join(last).count(b'"') % 2:
        last.pop(0)
    try:
        grid = delimited.split(b"\n".join([*first, *last, b""]), reading.delimiter)
        body = find_layout(grid, reading.header_rows).body
    except InputError:
        return HEAD_ROWS + FOOT_ROWS
    return int(np.count_nonzero(grid.filled())) - len(body)


def _admit_json(chunks: Iterator[bytes], head: bytes) -> None:
    start = re.sub(rb"\s", b"", head[:200])
    outline = counting.Outline()
    for outline in counting.count_json(chunks):
        if outline.deepest > _MOST_DEPTH:
            raise records.damaged(say("it has more than {most:,} levels", most=_MOST_DEPTH))
        _check_outline(outline, start)
    if outline.depth or outline.in_string:
        raise records.damaged(say("at its end, the brackets and quotation marks are not all closed"))


def _check_outline(outline: counting.Outline, start: bytes) -> None:
    """Hold to the limits the least that the table can have, in the layout that `records` would find."""
    top, second, third = outline.levels
    if start.startswith(b"["):
        header = start.startswith(b"[[")
        rows, columns = top.items - header, second.longest
    elif top.filled > 1:  # a record on each line
        rows, columns = top.filled, top.longest
    elif outline.wrapped_row:  # {"data": [...]}, perhaps beside other things
        header = outline.wrapped_row == b"[" and not start.startswith(b'{"columns":[')
        rows, columns = min(second.longest, third.filled) - header, third.shortest or third.unfinished
    elif second.filled:  # a list or an object for each column
        rows, columns = second.items // second.filled, second.filled
    else:
        rows, columns = 1, top.items
    limits.check_shape(rows, columns, limits.MOST_OBJECT_CELLS)
    limits.check(say("values, counting nested ones"), outline.values, 2 * limits.MOST_OBJECT_CELLS)
