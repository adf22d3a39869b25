"""A limit on guessing the token."""

import threading
import time

from cachetools import TTLCache

MOST_GUESSES, SECONDS = 10, 60


class Throttle:
    """Counts each address's different wrong tokens. A stale client that repeats one locks nobody out."""

    def __init__(self) -> None:
        self._guesses: TTLCache[str, set[int]] = TTLCache(10_000, SECONDS, time.monotonic)
        self._lock = threading.Lock()

    def exhausted(self, address: str) -> bool:
        with self._lock:
            return len(self._guesses.get(address, ())) >= MOST_GUESSES

    def note(self, address: str, guess: str) -> None:
        with self._lock:
            self._guesses.setdefault(address, set()).add(hash(guess))
