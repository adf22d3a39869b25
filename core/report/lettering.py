"""Fitting names into a chart or a column. Widths are in letters, of which a Chinese character takes two."""

import re
from unicodedata import east_asian_width

_PIECES = re.compile(r"[!-~]{1,20}?(?:[ _]+|(?![!-~]))|.", re.DOTALL)


def width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (east_asian_width(character) in "WF") for character in text)


def shortened(name: str, most: int) -> str:
    """Cut the middle out of a long name, since its end may be a period or a number."""
    if width(name) <= most:
        return name
    kept = max(n for n in range(1, most) if width(name[:n] + name[-n:]) < most)
    return f"{name[:kept]}…{name[-kept:]}"


def wrapped(text: str, most: int, lines: int = 2) -> str:
    """Break a text between words or Chinese characters, after shortening it to about so many lines."""
    broken = [""]
    for piece in _PIECES.findall(shortened(text, most * lines - 4)):
        if broken[-1] and width(broken[-1] + piece.rstrip()) > most:
            broken.append("")
        broken[-1] += piece
    return "\n".join(line.strip() for line in broken)
