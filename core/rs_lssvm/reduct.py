"""The core and a reduct by the paper's frequency heuristic, without building the discernibility matrix.

An entry of the matrix remains exactly while its two rows agree on every chosen attribute. So it is
enough to keep the blocks of agreeing rows, and of those only the ones that still mix decisions.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from riskmill.core.errors import plain_interruptions
from riskmill.core.numerics.compiled import compiled


@dataclass(frozen=True)
class Reduct:
    """The outcome of a reduction. Attributes are column numbers.

    `steps` has, for each addition, the attribute added and every attribute's frequency at that point.
    `consistent` is the size of the positive region.
    """

    kept: list[int]
    core: list[int]
    steps: list[tuple[int, list[int]]]
    consistent: int


class _Blocks(NamedTuple):
    """Block b is `rows[starts[b]:starts[b + 1]]`, sorted by decision."""

    rows: np.ndarray
    starts: np.ndarray


@plain_interruptions()
def reduce(columns: Sequence[np.ndarray], decisions: np.ndarray, prune: bool = True) -> Reduct:
    """Reduce a table of codes, each counted from 0. With `prune`, drop additions that later ones make needless."""
    sizes = [int(column.max()) + 1 for column in columns]
    columns = [column.astype(np.uint8 if size < 256 else np.int32) for column, size in zip(columns, sizes, strict=True)]
    everything, labels = range(len(columns)), decisions.astype(np.int32)

    def split(blocks: _Blocks, attributes: Iterable[int]) -> _Blocks:
        for attribute in attributes:
            if not len(blocks.rows):
                break
            blocks = _Blocks(*_split(*blocks, columns[attribute], sizes[attribute], labels))
        return blocks

    def core_among(attributes: Sequence[int], by_the_others: _Blocks) -> list[int]:
        if not len(by_the_others.rows) or len(attributes) == 1:
            return list(attributes) if len(by_the_others.rows) else []
        first, second = attributes[: len(attributes) // 2], attributes[len(attributes) // 2 :]
        return core_among(first, split(by_the_others, second)) + core_among(second, split(by_the_others, first))

    # Rows that no attribute tells from a row of another decision share one more label.
    conflicting = split(_one_block(labels), everything).rows
    labels[conflicting] = labels.max() + 1
    whole = _one_block(labels)
    core = core_among(everything, whole)
    blocks, steps = split(whole, core), []
    while len(blocks.rows):
        remaining = _entries(*blocks, np.zeros(len(labels), np.uint8), 1, labels)
        frequencies = [
            remaining - _entries(*blocks, column, size, labels) for column, size in zip(columns, sizes, strict=True)
        ]
        highest = max(frequencies)
        tied = [attribute for attribute in everything if frequencies[attribute] == highest]
        best = (
            max(tied, key=lambda attribute: _concentration(columns[attribute], decisions)) if len(tied) > 1 else tied[0]
        )
        steps.append((best, frequencies))
        blocks = split(blocks, [best])
    kept = core + [attribute for attribute, _ in steps]
    for attribute, _ in reversed(steps[:-1]) if prune else ():
        if not len(split(whole, (other for other in kept if other != attribute)).rows):
            kept.remove(attribute)
    return Reduct(sorted(kept), core, steps, len(labels) - len(conflicting))


def _one_block(labels: np.ndarray) -> _Blocks:
    keys = labels.astype(np.uint16) if labels.max() < 2**16 else labels  # Short keys are sorted by radix.
    rows = np.argsort(keys, kind="stable").astype(np.int32) if labels.min() < labels.max() else np.zeros(0, np.int32)
    return _Blocks(rows, np.array([0, len(rows)], np.int32))


def _concentration(column: np.ndarray, decisions: np.ndarray) -> Fraction:
    """Sum, over the decisions, the largest share of their rows that one value holds."""
    width = int(column.max()) + 1
    keys, counts = np.unique(decisions.astype(np.int64) * width + column, return_counts=True)
    starts = np.unique(keys // width, return_index=True)[1]
    parts = zip(np.maximum.reduceat(counts, starts).tolist(), np.add.reduceat(counts, starts).tolist(), strict=True)
    return sum((Fraction(most, rows) for most, rows in parts), Fraction())


@compiled()
def _entries(rows: np.ndarray, starts: np.ndarray, column: np.ndarray, size: int, labels: np.ndarray) -> int:
    """Count the pairs of rows in one block that differ in label but agree in `column`."""
    earlier, total = np.zeros(size, np.int64), 0
    for block in range(len(starts) - 1):
        run = starts[block]
        for index in range(starts[block], starts[block + 1]):
            if labels[rows[index]] != labels[rows[run]]:
                for passed in range(run, index):
                    earlier[column[rows[passed]]] += 1
                run = index
            total += earlier[column[rows[index]]]
        for index in range(starts[block], run):
            earlier[column[rows[index]]] = 0
    return total


@compiled()
def _split(
    rows: np.ndarray, starts: np.ndarray, column: np.ndarray, size: int, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Split each block by a column, keeping the order, and drop the parts that have one label."""
    new_rows, new_starts = np.empty(len(rows), np.int32), np.zeros(len(rows) // 2 + 1, np.int32)
    count, seen, cursor = np.zeros(size, np.int32), np.empty(size, np.int32), np.empty(size, np.int32)
    first, last = np.empty(size, np.int32), np.empty(size, np.int32)
    parts = 0
    for block in range(len(starts) - 1):
        values = 0
        for index in range(starts[block], starts[block + 1]):
            row = rows[index]
            value = column[row]
            if count[value] == 0:
                seen[values], first[value] = value, row
                values += 1
            count[value] += 1
            last[value] = row
        for index in range(values):
            value = seen[index]
            cursor[value] = -1
            if labels[first[value]] != labels[last[value]]:
                cursor[value] = new_starts[parts]
                new_starts[parts + 1] = new_starts[parts] + count[value]
                parts += 1
            count[value] = 0
        for index in range(starts[block], starts[block + 1]):
            value = column[rows[index]]
            if cursor[value] >= 0:
                new_rows[cursor[value]] = rows[index]
                cursor[value] += 1
    return new_rows[: new_starts[parts]], new_starts[: parts + 1]
