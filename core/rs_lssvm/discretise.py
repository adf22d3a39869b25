"""Numbers as a few codes, for the rough-set reduction."""

import numpy as np
import pandas as pd
from scipy.special import entr


def codes_of(values: np.ndarray | pd.Series) -> np.ndarray:
    """Number the distinct values. A gap is one more value."""
    return pd.factorize(values, use_na_sentinel=False)[0].astype(np.int32)


def binned(values: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Count the cuts strictly below each value. A gap gets a code of its own."""
    return np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values)).astype(np.int32)


def equal_width(values: np.ndarray, bins: int) -> np.ndarray:
    """Return the cuts that divide the values' range evenly; none if there is no range."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return low + np.arange(1, bins) * (high - low) / bins if high > low else np.zeros(0)


def binned_evenly(values: np.ndarray, bins: int) -> np.ndarray:
    """Code values by bins of equal width. One that is on a cut stays below it, however its unit rounds it."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    rounding = max(1e-12 * (high - low), np.spacing(max(-low, high)))
    return binned(values, equal_width(values, bins) + rounding)


def mdlp(values: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return the cuts that lower the classes' entropy by more than they cost (Fayyad and Irani 1993)."""
    known = ~np.isnan(values)
    distinct, position = np.unique(values[known], return_inverse=True)
    counts = np.zeros((len(distinct), classes.max() + 1))
    np.add.at(counts, (position, classes[known]), 1)
    cuts, ranges = [], [(0, len(distinct))]
    while ranges:
        start, stop = ranges.pop()
        if stop - start < 2:
            continue
        running = counts[start:stop].cumsum(axis=0)
        whole, left, right = running[-1], running[:-1], running[-1] - running[:-1]
        rows = whole.sum()
        gains = _bits(whole) - (left.sum(axis=1) * _bits(left) + right.sum(axis=1) * _bits(right)) / rows
        best = int((gains >= gains.max() - 1e-12).argmax())
        present, *sides = (np.count_nonzero(part) * _bits(part) for part in (whole, left[best], right[best]))
        cost = np.log2(rows - 1) + np.log2(3.0 ** np.count_nonzero(whole) - 2) - present + sum(sides)
        if gains[best] > max(cost / rows, 1e-12):
            middle = start + best + 1
            cuts.append((distinct[middle - 1] + distinct[middle]) / 2)
            ranges += [(start, middle), (middle, stop)]
    return np.sort(cuts)


def _bits(counts: np.ndarray) -> np.ndarray:
    return entr(counts / counts.sum(axis=-1, keepdims=True)).sum(axis=-1) / np.log(2)


def decisions(y: np.ndarray, bins: int) -> np.ndarray:
    """Return a numeric target's classes: its own values if they are few, else equal-width bins."""
    own = codes_of(y)
    return own if own.max() < max(bins, 10) else codes_of(binned_evenly(y, bins))


def discretise(values: np.ndarray, bins: int | str, classes: np.ndarray) -> np.ndarray:
    """Code a numeric column by `bins` of equal width, or by "mdlp"."""
    return binned(values, mdlp(values, classes)) if isinstance(bins, str) else binned_evenly(values, bins)
