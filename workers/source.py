"""What computing a unit reads from the store. A worker reads it for all its children, which have no connection."""

import sys
import threading
from functools import partial
from typing import Any

import sqlalchemy as sa
from cachetools import TTLCache, cached

from riskmill.tracking import database, leases
from riskmill.tracking.store import Store
from riskmill.workers import child

_FILES_BYTES, _ROUNDS_BYTES, _KEPT_SECONDS = 600_000_000, 100_000_000, 60


class Source(Store):
    """The store, with the last minute's files and rounds kept, so that one machine fetches each once."""

    def __init__(self, engine: sa.Engine) -> None:
        super().__init__(database.without_transactions(engine))
        self._files = TTLCache[Any, Any](_FILES_BYTES, _KEPT_SECONDS, getsizeof=len)
        self._states = TTLCache[Any, Any](_ROUNDS_BYTES, _KEPT_SECONDS, getsizeof=len)
        self._outputs = TTLCache[Any, Any](_ROUNDS_BYTES, _KEPT_SECONDS, getsizeof=_size_of)
        self._fetching = threading.Condition()
        self._content = cached(self._files, condition=self._fetching)(super().content)
        self.state = cached(self._states, condition=self._fetching)(partial(leases.state, self.engine))
        self.outputs = cached(self._outputs, condition=self._fetching)(partial(leases.outputs, self.engine))

    def content(self, sha256: str) -> bytes:
        return self._content(sha256)

    def forget_the_old(self) -> None:
        with self._fetching:
            for kept in (self._files, self._states, self._outputs):
                kept.expire()

    def answer(self, name: str, *arguments: Any) -> Any:
        return getattr(self, name)(*arguments)


def _size_of(outputs: list[bytes | None]) -> int:
    return sum(map(sys.getsizeof, outputs))


class ThroughParent:
    """Stands for the parent's `Source` in a child."""

    def __getattr__(self, name: str) -> Any:
        return partial(child.ask_parent, name)
