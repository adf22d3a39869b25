"""How a supervised program learns that it is to stop, on every system, and even if the supervisor is killed.

The supervisor keeps a file while its programs shall run. Each of them watches that file, and the supervisor.
"""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from pathlib import Path

_FILE, _HOLDER = "RISKMILL_TETHER", "RISKMILL_SUPERVISOR"
GRACE_SECONDS = 4
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


def environment(file: Path) -> dict[str, str]:
    """Return the variables that tie a program to this process and to its `file`."""
    return {_FILE: str(file), _HOLDER: str(os.getpid())}


def follow() -> None:
    """If this process is supervised, have it stop when the supervisor lets go."""
    if file := os.environ.pop(_FILE, None):
        threading.Thread(target=_stop_when_released, args=[Path(file), os.environ.pop(_HOLDER)], daemon=True).start()


def _stop_when_released(file: Path, holder: str) -> None:
    while file.exists() and _lives(holder):
        time.sleep(0.2)
    signal.raise_signal(signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(1)


def launcher_lives() -> bool:
    """Say whether `run.py`, if it started this process, is still there."""
    pid = os.environ.get("RISKMILL_LAUNCHER")
    return not pid or _lives(pid)


def _lives(pid: str) -> bool:
    import psutil

    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def run(command: Sequence[str]) -> int:
    """Run another maker's program, which knows nothing of the tether, and return its status."""
    with subprocess.Popen(command) as process:
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        follow()
        while process.poll() is None:  # On Windows, a blocking wait would hold the signal back.
            time.sleep(0.1)
    return process.returncode
