"""Keeps a set of programs running, and leaves none behind."""

import ctypes
import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

_PR_SET_PDEATHSIG = 1
LONGEST_PAUSE = 30
GRACE_SECONDS = 4
LONGEST_FREEZE = 10

log = logging.getLogger(__name__)


@dataclass
class Part:
    """A program in a process group of its own, writing to `log_file`."""

    name: str
    command: Sequence[str]
    environment: Mapping[str, str]
    log_file: Path
    process: subprocess.Popen[bytes] | None = None
    pause: float = 0.25
    due: float = 0.0
    started: float = field(default=0.0, init=False)
    awake: float = field(default=0.0, init=False)

    def keep_running(self) -> None:
        """Start the program if it is due; if it has died, arrange a restart, later each time."""
        now = time.monotonic()
        if self.process is None and now >= self.due:
            with self.log_file.open("ab") as output:
                self.process = subprocess.Popen(
                    self.command,
                    env=self.environment,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                    preexec_fn=_end_with_parent if sys.platform == "linux" else None,
                )
            self.started = self.awake = now
        elif self.process and (status := self.process.poll()) is not None:
            self.send(signal.SIGKILL)  # Its children may have outlived it.
            self.pause = 0.25 if now - self.started > 5 else min(2 * self.pause, LONGEST_PAUSE)
            self.process, self.due = None, now + self.pause
            log.warning("%s stopped with status %s and will be restarted. See %s", self.name, status, self.log_file)
        elif self.process:
            self._resume_if_frozen(self.process.pid, now)

    def _resume_if_frozen(self, pid: int, now: float) -> None:
        if psutil.Process(pid).status() != psutil.STATUS_STOPPED:
            self.awake = now
        elif now - self.awake > LONGEST_FREEZE:
            log.warning("%s was paused, and is resumed.", self.name)
            self.send(signal.SIGCONT)

    def send(self, number: signal.Signals) -> None:
        """Signal the program and its children."""
        if self.process:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, number)


def _end_with_parent() -> None:
    """Have Linux stop this process even if the supervisor is killed outright."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def stop(parts: Sequence[Part]) -> None:
    """Ask all parts to stop, then kill what remains. A unit that is cut short will be run again."""
    for part in parts:
        part.send(signal.SIGTERM)
    deadline = time.monotonic() + GRACE_SECONDS
    for part in parts:
        if part.process:
            with suppress(subprocess.TimeoutExpired):
                part.process.wait(max(0, deadline - time.monotonic()))
            part.send(signal.SIGKILL)
            part.process.wait()
