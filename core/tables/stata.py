"""What is particular to Stata's files: their signatures, their long texts and their calendar."""

import re
from datetime import date, timedelta
from typing import Literal

from riskmill.core.errors import InputError
from riskmill.core.result.messages import say
from riskmill.core.tables import limits

_OPENING, _CLOSING = b"<stata_dta>", b"</stata_dta>"
# Before Stata 13, a file starts with its release, its byte order and the number 1.
_OLD_SIGNATURE = re.compile(rb"[\x68-\x73][\x01\x02]\x01")
_MONTHS_IN = {"%tm": 1, "%tq": 3, "%th": 6}
PERIODS = ("%tw", *_MONTHS_IN)
"""The formats of numbers that count weeks, months, quarters or half-years from 1960."""


def is_stata(start: bytes) -> bool:
    return start.startswith(_OPENING) or _OLD_SIGNATURE.match(start) is not None


def is_cut_off(content: bytes) -> bool:
    """The value labels come last, and the library would not miss them."""
    return content.startswith(_OPENING) and _CLOSING not in content[-1024:]


def is_unicode(content: bytes) -> bool:
    """Before Stata 14, text is in its computer's encoding, which the file does not name."""
    return content.startswith(_OPENING) and b"<release>117" not in content[:50]


def check_long_texts(content: bytes, cells: int) -> None:
    """A long text (strL) is stored once, but loaded once for each of the `cells` that may refer to it."""
    order: Literal["big", "little"] = "big" if b"<byteorder>MSF" in content[:100] else "little"
    length_at = 16 if is_unicode(content) else 12
    longest = 0
    for section in re.finditer(b"</data><strls>", content):
        place = section.end()
        while content.startswith(b"GSO", place):
            length = int.from_bytes(content[place + length_at : place + length_at + 4], order)
            longest, place = max(longest, length), place + length_at + 4 + length
    if longest * cells > limits.MOST_UNPACKED_BYTES:
        raise InputError(
            say(
                "The file's long texts (strL) could fill more than {limit:,} bytes. Drop them, and save it again.",
                limit=limits.MOST_UNPACKED_BYTES,
            ),
            "file",
        )


def first_day(period: float, form: str) -> date:
    """Return the date on which a period in one of the `PERIODS` starts."""
    if form.startswith("%tw"):
        years, weeks = divmod(int(period), 52)
        return date(1960 + years, 1, 1) + timedelta(weeks=weeks)
    years, months = divmod(int(period) * _MONTHS_IN[form[:3]], 12)
    return date(1960 + years, months + 1, 1)
