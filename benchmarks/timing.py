"""Helpers for the benchmarks."""

import time
from pathlib import Path

from riskmill.core import read_table

SHARED = Path(__file__).parents[2] / "shared"


def timed(work, repeats=1, clock=time.process_time):
    """Return the shortest time of `work()`, and its result."""
    times = []
    for _ in range(repeats):
        started = clock()
        result = work()
        times.append(clock() - started)
    return min(times), result


def wall(work, repeats=1):
    return timed(work, repeats, time.perf_counter)


def real_table(name):
    """Return the indicators and the target, the last column, of a real table."""
    rows = read_table(SHARED / "data" / f"{name}.csv")
    return rows.iloc[:, :-1], rows.iloc[:, -1]


def header(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("|", " | ".join(f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)
