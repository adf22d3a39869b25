"""Counting the rows and cells of text as it streams by, with NumPy and without parsing it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

_NEWLINE, _QUOTE, _SPACE, _TAB = b'\n" \t'
_NOT_STRUCTURE = bytes(byte for byte in range(256) if byte not in b'"[]{},')
_DEPTH_STEPS = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)


@dataclass
class Groups:
    """A running count of groups, such as rows, and of the items in them, such as cells."""

    ended: int = 0
    empty: int = 0
    items: int = 0
    longest: int = 0
    shortest: int = 0
    unfinished: int = 0

    def add(self, items: np.ndarray, ends: np.ndarray) -> None:
        """Count a chunk, given the positions of its items and of its groups' ends. An end may be an item too."""
        lengths = np.diff(items.searchsorted(ends, "right"), prepend=-self.unfinished, append=len(items))
        if len(ends):
            shortest = int(lengths[:-1].min())
            self.shortest = min(self.shortest, shortest) if self.ended else shortest
        self.ended += len(ends)
        self.empty += int(np.count_nonzero(lengths[:-1] == 0))
        self.items += len(items)
        self.longest = max(self.longest, int(lengths.max()))
        self.unfinished = int(lengths[-1])

    @property
    def filled(self) -> int:
        """How many groups have an item."""
        return self.ended - self.empty + bool(self.unfinished)


def count_delimited(chunks: Iterable[bytes], delimiter: str) -> Iterator[Groups]:
    """Yield the rows and their cells so far, after each chunk. Lines end in a line feed; the delimiter is ASCII."""
    rows, before, quoted = Groups(), b"\n\n", False
    for chunk in chunks:
        text = before + (_tighten_quotes(chunk, delimiter) if b'"' in chunk else chunk)
        before = text[-2:]
        codes = np.frombuffer(text, np.uint8)
        starts, codes = _cell_starts(codes, delimiter), codes[2:]
        ends = codes == _NEWLINE
        if quoted or b'"' in chunk:
            inside = _inside_quotes(codes, starts, quoted)
            quoted, outside = bool(inside[-1]), ~inside[:-1]
            starts, ends = starts & outside, ends & outside
        rows.add(np.flatnonzero(starts), np.flatnonzero(ends))
        yield rows


def _tighten_quotes(chunk: bytes, delimiter: str) -> bytes:
    """Drop doubled quotation marks, which neither open nor close a cell, and spaces that may precede one that does."""
    quotes = np.frombuffer(chunk, np.uint8) == _QUOTE
    if (quotes[1:] & quotes[:-1]).any():
        chunk = chunk.replace(b'""', b"")
    return chunk.translate(None, b" ") if delimiter in ",;|" and b" " in chunk else chunk


def _cell_starts(codes: np.ndarray, delimiter: str) -> np.ndarray:
    """Mark the bytes at which a cell starts, quotes aside. The first two bytes are only there to look back at."""
    newline = codes == _NEWLINE
    if delimiter not in (" ", "  "):
        return (codes[1:-1] == ord(delimiter)) | (newline[1:-1] & ~newline[2:])
    space = codes == _SPACE
    hard_gap = newline | (codes == _TAB)
    after_gap = hard_gap[1:-1] | (space[1:-1] if delimiter == " " else space[1:-1] & space[:-2])
    comment_mark = newline[1:-1] & ((codes[2:] == ord("#")) | (codes[2:] == ord("%")))
    return after_gap & ~(space | hard_gap)[2:] & ~comment_mark


def _inside_quotes(codes: np.ndarray, starts: np.ndarray, quoted: bool) -> np.ndarray:
    """Say before each byte, and after the last, whether a quoted cell is open.

    A quotation mark where a cell may start opens one or closes one. Any other, such as in 5" pipe, leaves none open.
    """
    is_quote = codes == _QUOTE
    # Mostly the marks simply alternate, which is much quicker to follow.
    inside = np.logical_xor.accumulate(np.append(quoted, is_quote))
    if not (is_quote & inside[1:] & ~starts).any():
        return inside
    quotes = np.flatnonzero(is_quote)
    toggles = starts[quotes]
    toggled = np.cumsum(toggles, dtype=np.int32) + quoted
    since_closed = toggled - np.maximum.accumulate(toggled * ~toggles)
    changes = np.zeros(len(codes) + 1, bool)
    changes[0] = quoted
    changes[quotes + 1] = np.diff((since_closed & 1).astype(bool), prepend=quoted)
    return np.logical_xor.accumulate(changes)


@dataclass
class Outline:
    """What the brackets and commas of JSON show so far.

    Attributes
    ----------
    levels
        The lists and objects at depths 1, 2 and 3, with their members as items.
    wrapped_row
        The opening bracket of the first list or object that starts a list at depth 2, as in {"data": [{...}]}.
    """

    levels: tuple[Groups, ...] = field(default_factory=lambda: (Groups(), Groups(), Groups()))
    values: int = 0
    depth: int = 0
    deepest: int = 0
    in_string: bool = False
    wrapped_row: bytes = b""


def count_json(chunks: Iterable[bytes]) -> Iterator[Outline]:
    """Yield the outline so far, after each chunk. No chunk may end within an escape."""
    outline, list_just_opened = Outline(), False
    for chunk in chunks:
        marks, outline.in_string = _structure(chunk, outline.in_string)
        if len(marks):
            steps = _DEPTH_STEPS.take(marks)
            depths = np.cumsum(steps, dtype=np.int32) + outline.depth
            opens, closes = steps > 0, steps < 0
            # A member follows each opening bracket and each comma.
            for depth, level in enumerate(outline.levels, 1):
                level.add(np.flatnonzero(~closes & (depths == depth)), np.flatnonzero(closes & (depths == depth - 1)))
            lists = np.append(list_just_opened, (marks == ord("[")) & (depths == 2))
            outline.wrapped_row = outline.wrapped_row or marks[lists[:-1] & opens][:1].tobytes()
            list_just_opened = lists[-1]
            outline.values += int(np.count_nonzero(~closes))
            outline.depth, outline.deepest = int(depths[-1]), max(outline.deepest, int(depths.max()))
        yield outline


def _structure(chunk: bytes, in_string: bool) -> tuple[np.ndarray, bool]:
    """Return the brackets and commas that are not in strings, and whether the chunk ends in a string."""
    if b"\\" in chunk:
        chunk = chunk.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(b'"' * in_string + chunk.translate(None, _NOT_STRUCTURE), np.uint8)
    quotes = marks == _QUOTE
    if not quotes.any():
        return marks, False
    inside = np.logical_xor.accumulate(quotes)
    return marks.compress(~(inside | quotes)), bool(inside[-1])
