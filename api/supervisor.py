"""Keeps a set of programs running, and leaves none behind."""

import logging
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from riskmill.api import tether

LONGEST_PAUSE = 30
LONGEST_FREEZE = 10
_NEW_GROUP_ON_WINDOWS = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)

log = logging.getLogger(__name__)


@dataclass
class Part:
    """A program that writes to `log_file`. It has a process group of its own, so that Ctrl-C does not reach it."""

    name: str
    command: Sequence[str]
    environment: dict[str, str]
    log_file: Path
    inherits: bool = False
    """Whether it is handed the sockets that were made inheritable."""
    process: psutil.Popen | None = None
    descendants: list[psutil.Process] = field(default_factory=list)
    pause: float = 0.25
    due: float = 0.0
    started: float = field(default=0.0, init=False)
    awake: float = field(default=0.0, init=False)
    counted: float = field(default=0.0, init=False)

    def keep_running(self) -> None:
        """Start the program if it is due; if it has died, arrange a restart, later each time."""
        now = time.monotonic()
        if self.process is None:
            if now >= self.due:
                self.process = self._start()
                self.started = self.awake = now
        elif (status := self.process.poll()) is not None:
            self.kill()
            self.pause = 0.25 if now - self.started > 5 else min(2 * self.pause, LONGEST_PAUSE)
            self.process, self.due = None, now + self.pause
            log.warning("%s stopped with status %s and will be restarted. See %s", self.name, status, self.log_file)
        elif now - self.counted > 3:
            self.counted = now
            self.note_descendants()
            self._resume_if_frozen(self.process, now)

    def _start(self) -> psutil.Popen:
        with self.log_file.open("ab") as output:
            return psutil.Popen(
                self.command,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                close_fds=not self.inherits,
                start_new_session=True,
                creationflags=_NEW_GROUP_ON_WINDOWS,
            )

    def note_descendants(self) -> None:
        """Once the program has died, they can no longer be found."""
        with suppress(psutil.NoSuchProcess):
            if self.process and self.process.poll() is None:
                self.descendants = self.process.children(recursive=True) or self.descendants

    def _resume_if_frozen(self, process: psutil.Process, now: float) -> None:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_STOPPED:
                self.awake = now
            elif now - self.awake > LONGEST_FREEZE:
                log.warning("%s was paused, and is resumed.", self.name)
                for member in (process, *self.descendants):
                    member.resume()

    def kill(self) -> None:
        """End the program and its descendants."""
        if self.process is None:
            return
        for member in (self.process, *self.descendants):
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                member.kill()
        self.process.communicate()
        self.descendants = []


@contextmanager
def tethered(parts: Sequence[Part], file: Path) -> Iterator[None]:
    """Let the parts run. Then ask all to stop, and kill what remains. A unit that is cut short will be run again."""
    for part in parts:
        part.environment = part.environment | tether.environment(file)
    file.touch()
    try:
        yield
    finally:
        for part in parts:
            part.note_descendants()
        file.unlink(missing_ok=True)
        deadline = time.monotonic() + tether.GRACE_SECONDS
        while time.monotonic() < deadline and any(part.process and part.process.poll() is None for part in parts):
            time.sleep(0.05)
        for part in parts:
            part.kill()
