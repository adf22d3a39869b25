"""The broker of last resort: a kombu transport on the files of one folder."""

import os
import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import virtual
from kombu.utils.json import dumps, loads


class Channel(virtual.Channel):
    """A message is a file, whose name sorts by age.

    It is written aside and renamed, and it belongs to the reader that deletes it, so nothing is locked.
    """

    def _put(self, queue: str, message: dict[str, Any], **_: Any) -> None:
        name = f"{time.time_ns()}_{uuid.uuid4().hex}"
        draft = self._folder / f"{name}.draft"
        try:
            draft.write_text(dumps(message))
            draft.rename(self._folder / f"{name}.{queue}.msg")
        finally:
            draft.unlink(missing_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for name in sorted(self._waiting(queue)):
            # Another reader may be quicker, and a power cut may have left the file empty.
            with suppress(FileNotFoundError, PermissionError, ValueError):
                content = (self._folder / name).read_bytes()
                (self._folder / name).unlink()
                return loads(content)
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self._waiting(queue))

    def _purge(self, queue: str) -> int:
        names = self._waiting(queue)
        for name in names:
            (self._folder / name).unlink(missing_ok=True)
        return len(names)

    def _waiting(self, queue: str) -> list[str]:
        return [name for name in os.listdir(self._folder) if name.endswith(f".{queue}.msg")]  # noqa: PTH208

    @property
    def _folder(self) -> Path:
        return Path(self.connection.client.transport_options["folder"])


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "filesystem"
