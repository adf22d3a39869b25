"""How a supervised program learns that it is to stop, on every system, and even if the supervisor is killed.

The supervisor holds a lock on a file while its programs shall run, and each of them waits for that lock.
"""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Sequence

VARIABLE = "RISKMILL_TETHER"
GRACE_SECONDS = 4
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


def follow() -> None:
    """If this process is supervised, have it stop when the supervisor lets go."""
    if path := os.environ.pop(VARIABLE, None):
        threading.Thread(target=_stop_when_released, args=[path], daemon=True).start()


def _stop_when_released(path: str) -> None:
    from filelock import FileLock

    with FileLock(path).acquire(poll_interval=0.1):
        pass
    signal.raise_signal(signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(1)


def launcher_lives() -> bool:
    """Say whether `run.py`, if it started this process, is still there."""
    import psutil

    try:
        pid = os.environ.get("RISKMILL_LAUNCHER")
        return not pid or psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def run(command: Sequence[str]) -> int:
    """Run another maker's program, which knows nothing of the lock, and return its status."""
    with subprocess.Popen(command) as process:
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        follow()
        while process.poll() is None:  # On Windows, a blocking wait would hold the signal back.
            time.sleep(0.1)
    return process.returncode
