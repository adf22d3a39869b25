"""The training kernel: the error of complete OR rules, and nothing that the search does not need.

A rule base is a matrix of genes in [0, 1] with one row for each rule: its reference values as shares
of each indicator's range, its weight, and its beliefs before they are scaled to sum to 1.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from riskmill.core.brb.evidence import multiply
from riskmill.core.numerics.compiled import compiled

# Without forceinline each caller holds its own copy of a kernel, rounded in its own way, and the copy that runs
# depends on what the process compiled or loaded first. One seed would then not give one result.
kernel = compiled(fastmath=True, forceinline=True, error_model="numpy")

BLOCK = 256
LIGHTEST = 1e-12


class Rows(NamedTuple):
    """Training rows in blocks that fit the processor's first cache, with equal inputs merged.

    Attributes
    ----------
    x : (blocks, indicators, rows)
        Indicators scaled to [0, 1].
    y : (blocks, outputs, rows)
        The mean target of the merged rows.
    share : (blocks, rows)
        The share of the table that each stands for; 0 for padding.
    readout : (outputs, grades)
        Turns beliefs into outputs.
    floor : float
        The part of the mean squared error that no model can remove: the scatter within merged rows.
    """

    x: np.ndarray
    y: np.ndarray
    share: np.ndarray
    readout: np.ndarray
    floor: float


def in_blocks(values: np.ndarray) -> np.ndarray:
    """Lay out (rows, columns) as (blocks, columns, rows), padded with zeros."""
    blocks = -(-len(values) // BLOCK)
    size = -(-len(values) // (8 * blocks)) * 8
    padded = np.zeros((blocks * size, values.shape[1]))
    padded[: len(values)] = values
    return padded.reshape(blocks, size, -1).transpose(0, 2, 1).copy()


def merge_rows(x: np.ndarray, y: np.ndarray, readout: np.ndarray, weights: np.ndarray | None = None) -> Rows:
    """Prepare scaled indicators `x` and targets `y` (rows, outputs) for the kernel."""
    shares = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
    group = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(x), index=False))[0]
    merged = np.bincount(group, shares)
    distinct = np.empty((len(merged), x.shape[1]))
    distinct[group] = x
    means = np.column_stack([np.bincount(group, shares * column) / merged for column in y.T])
    floor = float(shares @ ((y - means[group]) ** 2).sum(axis=1))
    return Rows(in_blocks(distinct), in_blocks(means), in_blocks(merged[:, None])[:, 0].copy(), readout, floor)


@kernel
def decode(genes: np.ndarray, indicators: int, weight_span: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the references, weights and beliefs that genes stand for.

    In each indicator the smallest reference moves to 0 and the largest to 1. A weight is its gene, as in
    the paper, or with a `weight_span` is searched on a logarithmic scale of that many e-folds.
    """
    rules, grades = len(genes), genes.shape[1] - indicators - 1
    references, weights, beliefs = np.empty((rules, indicators)), np.empty(rules), np.empty((rules, grades))
    for m in range(indicators):
        lowest, highest = 0, rules - 1
        for k in range(rules):
            references[k, m] = genes[k, m]
            if genes[k, m] < genes[lowest, m]:
                lowest = k
            if genes[k, m] > genes[highest, m]:
                highest = k
        references[lowest, m], references[highest, m] = 0.0, 1.0
    for k in range(rules):
        gene = genes[k, indicators]
        weights[k] = np.exp(weight_span * (gene - 1)) if weight_span else max(gene, LIGHTEST)
        total = 0.0
        for n in range(grades):
            total += genes[k, indicators + 1 + n]
        for n in range(grades):
            beliefs[k, n] = genes[k, indicators + 1 + n] / total if total > 0 else 1 / grades
    return references, weights, beliefs


@kernel
def slopes(references: np.ndarray) -> np.ndarray:
    """Return (rules, indicators, 2): how fast a rule's match falls below and above its reference value."""
    rules, indicators = references.shape
    result = np.zeros((rules, indicators, 2))
    for k in range(rules):
        for m in range(indicators):
            for other in range(rules):
                gap = references[other, m] - references[k, m]
                if gap != 0:
                    side = int(gap > 0)
                    result[k, m, side] = max(result[k, m, side], 1 / max(abs(gap), 1e-100))
    return result


@kernel
def reason(
    x: np.ndarray,
    references: np.ndarray,
    slope: np.ndarray,
    weights: np.ndarray,
    beliefs: np.ndarray,
    work: np.ndarray,
) -> None:
    """Reason about one block of rows, leaving every step in `work` (rules + grades + 3, rows).

    Its rows are the activation weights w, the products P for each grade, their common part Q, and the
    reciprocals of the activations' sum and of Z. The belief in grade n is (P[n] - Q) / Z.
    """
    rules, grades = beliefs.shape
    rows = x.shape[1]
    common, per_sum, per_z = work[rules + grades], work[rules + grades + 1], work[rules + grades + 2]
    for i in range(rows):
        per_sum[i], per_z[i] = 0.0, 0.0
    for k in range(rules):
        w, weight = work[k], weights[k]
        for i in range(rows):
            w[i] = 0.0
        for m in range(len(x)):
            column, reference, below, above = x[m], references[k, m], slope[k, m, 0], slope[k, m, 1]
            for i in range(rows):
                offset = column[i] - reference
                w[i] += weight * max(0.0, 1 + min(offset * below, -offset * above))
        for i in range(rows):
            per_sum[i] += w[i]
    for i in range(rows):
        per_sum[i] = 1 / per_sum[i]
    for k in range(rules):
        w = work[k]
        for i in range(rows):
            w[i] *= per_sum[i]
    multiply(work, beliefs, True, work[rules:])
    for n in range(grades):
        product = work[rules + n]
        for i in range(rows):
            per_z[i] += product[i] - common[i]
    for i in range(rows):
        per_z[i] = 1 / per_z[i]


@kernel
def read_out(work: np.ndarray, utilities: np.ndarray, output: np.ndarray) -> None:
    """Write the expected utility of each row in `work` into `output`."""
    first = len(work) - 3 - len(utilities)
    common, per_z = work[len(work) - 3], work[len(work) - 1]
    for i in range(len(output)):
        output[i] = 0.0
    for n in range(len(utilities)):
        product, utility = work[first + n], utilities[n]
        for i in range(len(output)):
            output[i] += utility * (product[i] - common[i]) * per_z[i]


@kernel
def error(genes: np.ndarray, rows: Rows, weight_span: float) -> float:
    """Return the mean squared error of one rule base."""
    blocks, indicators, size = rows.x.shape
    references, weights, beliefs = decode(genes, indicators, weight_span)
    slope = slopes(references)
    work, output = np.empty((len(genes) + beliefs.shape[1] + 3, size)), np.empty(size)
    total = rows.floor
    for block in range(blocks):
        reason(rows.x[block], references, slope, weights, beliefs, work)
        for o in range(len(rows.readout)):
            read_out(work, rows.readout[o], output)
            y, share = rows.y[block, o], rows.share[block]
            for i in range(size):
                total += share[i] * (output[i] - y[i]) ** 2
    return total


@kernel
def errors(population: np.ndarray, sizes: np.ndarray, rows: Rows, weight_span: float) -> np.ndarray:
    """Score individuals padded to one length; the rules past an individual's size are redundant."""
    scores = np.empty(len(population))
    for index in range(len(population)):
        scores[index] = error(population[index, : sizes[index]], rows, weight_span)
    return scores
