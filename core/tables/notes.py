"""Notes on how a file was read, each with what it is about."""

from dataclasses import dataclass
from enum import Enum, auto


class Subject(Enum):
    """What a note is about, so that no code has to read its words."""

    ROWS = auto()
    """Rows that were left out or are short."""
    OTHER = auto()


@dataclass(frozen=True)
class Note:
    words: str
    subject: Subject = Subject.OTHER
