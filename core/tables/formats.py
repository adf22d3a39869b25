"""From a file's bytes to a grid of cells. The content decides the format, never the file's name."""

import re

from riskmill.core.errors import InputError
from riskmill.core.result.messages import say, sentences
from riskmill.core.tables import arff, delimited, labelled, matlab, records, workbook
from riskmill.core.tables.decoding import FORMATS, decode, notes_on_guess
from riskmill.core.tables.grid import Source
from riskmill.core.tables.table import Reading

# A code fence or a comment that came along when the text was copied.
_WRAPPING = re.compile(rb"\s*(```|//).*\n")


def open_source(content: bytes, reading: Reading) -> Source:
    """Open a file of any format that is read. It must have been admitted."""
    if not content or content.isspace():
        raise InputError(say("The file is empty."), "file")
    if content.startswith(workbook.SIGNATURES):
        return workbook.open_workbook(content, reading.sheet)
    if _is_matlab(content):
        grid, variables, left_out = matlab.open_variables(content, reading.sheet)
        return Source(grid, {"sheet": reading.sheet}, variables, left_out)
    if labelled.is_labelled(content):
        return labelled.open_labelled(content, reading.encoding)
    text, encoding = decode(content, reading.encoding)
    if _WRAPPING.match(text):
        text = unwrap(text).rstrip().removesuffix(b"```")
    refuse_documents(text)
    notes = [] if reading.encoding else notes_on_guess(encoding)
    if arff.is_arff(text):
        grid, left_out = arff.open_arff(text)
        return Source(grid, {"encoding": encoding}, notes=notes + left_out)
    grid = records.open_json(text) if records.is_json(text) else delimited.split(text, reading.delimiter)
    return Source(grid, {"encoding": encoding}, notes=notes)


def may_be_text(start: bytes) -> bool:
    """Say from its first 128 bytes whether a file is in none of the binary formats."""
    return not (start.startswith(workbook.SIGNATURES) or _is_matlab(start) or labelled.is_labelled(start))


def may_expand(content: bytes) -> bool:
    """Say whether a short file could hold a large table: it is binary, or is ARFF, whose rows may be sparse."""
    return not may_be_text(content) or b"@relation" in content.replace(b"\0", b"").lower()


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
            sentences(say("This is not a table: it is a document, a web page or a binary file."), FORMATS), "file"
        )
