"""What an SPSS file's own bytes say of its size, before it is loaded."""

import re
import struct

from riskmill.core.result.messages import say
from riskmill.core.tables import limits

_SIGNATURE = re.compile(rb"\$FL[23].{60}(?:[\2\3]\0\0\0|\0\0\0[\2\3])", re.DOTALL)
_LAYOUT_AT, _ROW_COUNT_AT = 64, 80
_END_OF_DICTIONARY = 999
_ENTRY_BYTES = 24


def is_spss(start: bytes) -> bool:
    return _SIGNATURE.match(start) is not None


def with_row_count(content: bytes, rows: int) -> bytes:
    """Fill in the number of rows, which some programs leave open."""
    return content[:_ROW_COUNT_AT] + struct.pack(f"{_byte_order(content)}i", rows) + content[_ROW_COUNT_AT + 4 :]


def check_blocks(content: bytes) -> None:
    """Hold the compressed blocks of a .zsav file to the limit. An index after them lists their sizes."""
    order = _byte_order(content)
    for end in re.finditer(re.escape(struct.pack(f"{order}ii", _END_OF_DICTIONARY, 0)), content):
        pointers = content[end.end() : end.end() + 16].ljust(16, b"\0")
        own_place, index_place = struct.unpack(f"{order}QQ", pointers)
        if own_place == end.end():
            index = content[index_place + _ENTRY_BYTES :]
            entries = struct.iter_unpack(f"{order}16xI4x", index[: len(index) - len(index) % _ENTRY_BYTES])
            limits.check(say("bytes when unpacked"), sum(size for (size,) in entries), limits.MOST_UNPACKED_BYTES)
            return


def _byte_order(content: bytes) -> str:
    return "<" if content[_LAYOUT_AT] else ">"
