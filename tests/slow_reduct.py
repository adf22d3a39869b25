"""The paper's reduction by its literal discernibility matrix."""

from fractions import Fraction

import numpy as np


def reduce(table, decisions):
    """Return the core and, for each addition, the attribute and all frequencies."""
    block = np.unique(table, axis=0, return_inverse=True)[1].ravel()
    mixed = np.bincount(np.unique(np.column_stack([block, decisions]), axis=0)[:, 0]) > 1
    labels = np.where(mixed[block], -1, decisions)
    entries = np.concatenate([table[:row][labels[:row] != labels[row]] != table[row] for row in range(len(table))])
    core = np.flatnonzero(entries[entries.sum(axis=1) == 1].any(axis=0)).tolist()
    entries, steps = entries[~entries[:, core].any(axis=1)], []

    def concentration(a):
        classes = [table[decisions == decision, a] for decision in set(decisions)]
        return sum(Fraction(int(np.bincount(values).max()), len(values)) for values in classes)

    while len(entries):
        frequencies = entries.sum(axis=0).tolist()
        best = max(range(table.shape[1]), key=lambda a: (frequencies[a], concentration(a)))
        steps.append((best, frequencies))
        entries = entries[~entries[:, best]]
    return core, steps
