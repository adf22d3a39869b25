"""Finding the encoding of text."""

import codecs

import charset_normalizer
import numpy as np
import pyarrow as pa

from riskmill.core.errors import InputError
from riskmill.core.result.messages import say, sentences

FORMATS = say("Save the table as .xlsx, .xls, .ods, CSV, text, JSON, ARFF, .mat, .sav or .dta.")
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "gb18030", "cp1252"]


def notes_on_guess(encoding: str) -> list[str]:
    """Report a guessed encoding that could be mistaken."""
    if encoding not in ("gb18030", "cp1252"):
        return []
    return [say("The text was read as {encoding}. If names look wrong, give its encoding.", encoding=encoding)]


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
        raise InputError(sentences(fault, FORMATS, say("Or give its encoding.")), "encoding")
    return str(found).removeprefix("\ufeff").removesuffix("\x1a").encode(), found.encoding


def _is_utf_8(content: bytes) -> bool:
    """Check without making a copy. UTF-16 may be valid too, but has zeros."""
    ends = pa.py_buffer(np.array([0, len(content)]))
    try:
        pa.LargeStringArray.from_buffers(1, ends, pa.py_buffer(content)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return b"\0" not in content[:50]
