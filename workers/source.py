"""What computing a unit reads from the store. A worker reads it for all its children, which have no connection."""

import threading
from functools import partial
from typing import Any

import sqlalchemy as sa
from cachetools import TTLCache, cached

from riskmill.tracking import database, leases
from riskmill.tracking.store import Store
from riskmill.workers import child

_FILES_BYTES, _FILES_SECONDS = 600_000_000, 60


class Source(Store):
    """The store, with the last minute's files kept, so that one machine fetches a table once."""

    def __init__(self, engine: sa.Engine) -> None:
        super().__init__(database.without_transactions(engine))
        self._files = TTLCache[Any, bytes](_FILES_BYTES, _FILES_SECONDS, getsizeof=len)
        self._fetching = threading.Condition()
        self._content = cached(self._files, condition=self._fetching)(super().content)

    def content(self, sha256: str) -> bytes:
        return self._content(sha256)

    def outputs(self, job_id: str, branch: str, rounds: range) -> list[list[bytes | None]]:
        return leases.outputs(self.engine, job_id, branch, rounds)

    def forget_old_files(self) -> None:
        with self._fetching:
            self._files.expire()

    def answer(self, name: str, *arguments: Any) -> Any:
        return getattr(self, name)(*arguments)


class ThroughParent:
    """Stands for the parent's `Source` in a child."""

    def __getattr__(self, name: str) -> Any:
        return partial(child.ask_parent, name)
