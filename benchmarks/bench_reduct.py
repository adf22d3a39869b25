"""Rough-set reduction, against the literal discernibility matrix in NumPy."""

import numpy as np
import slow_reduct
from timing import header, row, timed

from riskmill.core import RoughSetReducer


def race(rows, width):
    rng = np.random.default_rng(0)
    table = rng.integers(4, size=(rows, width), dtype=np.int8)
    decisions = (table[:, :6].sum(axis=1) + (rng.random(rows) < 0.02)) % 3
    ours, reducer = timed(lambda: RoughSetReducer(bins=None).fit(table, decisions), 3)
    literal = ["", ""]
    if rows <= 8_000:
        seconds, expected = timed(lambda: slow_reduct.reduce(table, decisions))
        assert expected == (reducer.reduct_.core, reducer.reduct_.steps)
        literal = [seconds, seconds / ours]
    row(f"{rows:,} x {width}", ours, 1e6 * ours / rows, *literal)


def main():
    header("table", "riskmill CPU s", "µs a row", "literal matrix", "ratio")
    for shape in ((8_000, 20), (10_000, 40), (100_000, 40), (1_000_000, 40)):
        race(*shape)
