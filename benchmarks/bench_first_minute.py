"""From `riskmill up`, with no data and no compiled kernels, to the first example's result (wall time)."""

import tempfile
import time

from servers import Stack
from timing import header, row


def main():
    header("", "until jobs are accepted, s", "until the result, s")
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        with Stack(folder, NUMBA_CACHE_DIR=f"{folder}/kernels") as stack:
            ready = time.perf_counter() - started
            assert stack.client.wait(stack.client.example("brb")["id"])["state"] == "succeeded"
            row("brb", ready, time.perf_counter() - started)
