"""From a file's bytes to a grid of cells. The content decides the format, never the file's name."""

import codecs
import re

import charset_normalizer
import numpy as np
import pyarrow as pa

from riskmill.core.errors import InputError
from riskmill.core.result.messages import say, sentences
from riskmill.core.tables import delimited, matlab, records, workbook
from riskmill.core.tables.grid import Source
from riskmill.core.tables.table import Reading

# A code fence or a comment that came along when the text was copied.
_WRAPPING = re.compile(rb"\s*(```|//).*\n")
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "gb18030", "cp1252"]
_FORMATS = say("Save the table as .xlsx, .xls, CSV, text, .mat or JSON.")


def open_source(content: bytes, reading: Reading) -> Source:
    """Open a file of any format that is read. It must have been admitted."""
    if not content or content.isspace():
        raise InputError(say("The file is empty."), "file")
    if content.startswith(workbook.SIGNATURES):
        return workbook.open_workbook(content, reading.sheet)
    if _is_matlab(content):
        grid, variables, left_out = matlab.open_variables(content, reading.sheet)
        return Source(grid, {"sheet": reading.sheet}, variables, left_out)
    text, encoding = decode(content, reading.encoding)
    if _WRAPPING.match(text):
        text = unwrap(text).rstrip().removesuffix(b"```")
    refuse_documents(text)
    guessed = not reading.encoding and encoding in ("gb18030", "cp1252")
    notes: list[str] = []
    if guessed:
        notes.append(say("The text was read as {encoding}. If names look wrong, give its encoding.", encoding=encoding))
    grid = records.open_json(text) if records.is_json(text) else delimited.split(text, reading.delimiter)
    return Source(grid, {"encoding": encoding}, notes=notes)


def may_be_text(start: bytes) -> bool:
    """Say from its first 128 bytes whether a file is neither a workbook nor a .mat file."""
    return not start.startswith(workbook.SIGNATURES) and not _is_matlab(start)


def _is_matlab(start: bytes) -> bool:
    return start.startswith(b"MATLAB") and start[126:128] in (b"IM", b"MI")


def unwrap(text: bytes) -> bytes:
    """Drop a first line that is a code fence or a comment."""
    wrapping = _WRAPPING.match(text)
    return text[wrapping.end() :] if wrapping else text


def is_binary(content: bytes) -> bool:
    return len(re.findall(rb"[\0-\x08]", content[:2000])) > 2


def refuse_documents(text: bytes) -> None:
    """Refuse text that starts as no table does."""
    start = text[:200].lstrip().lower()
    if is_binary(text) or start.startswith((b"%pdf", b"{\\rtf", b"<!doctype", b"<html", b"<?xml", b"<table")):
        raise InputError(
            sentences(say("This is not a table: it is a document, a web page or a binary file."), _FORMATS), "file"
        )


def decode(content: bytes, encoding: str | None) -> tuple[bytes, str]:
    """Return the text as UTF-8, and the encoding that it had."""
    # Valid UTF-8 is no accident, but with names such as Ω or m³ the library would rank it below cp1252.
    if encoding in (None, "utf_8") and _is_utf_8(content):
        return content.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a"), "utf_8"
    candidates = [encoding] if encoding else _ENCODINGS
    # Tables are full of symbols, so no decoding is rejected for looking untidy.
    matches = charset_normalizer.from_bytes(content, cp_isolation=candidates, steps=1, chunk_size=2**16, threshold=99)
    if (found := matches.best()) is None:
        fault = say("This is not a table in {encodings}.", encodings=encoding or say("UTF-8, UTF-16, GBK or cp1252"))
        raise InputError(sentences(fault, _FORMATS, say("Or give its encoding.")), "encoding")
    return str(found).removeprefix("\ufeff").removesuffix("\x1a").encode(), found.encoding


def _is_utf_8(content: bytes) -> bool:
    """Check without making a copy. UTF-16 may be valid too, but has zeros."""
    ends = pa.py_buffer(np.array([0, len(content)]))
    try:
        pa.LargeStringArray.from_buffers(1, ends, pa.py_buffer(content)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return b"\0" not in content[:50]
