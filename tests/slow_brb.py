"""Belief rule inference by the slow road: one row at a time, and the recursive form of evidential reasoning."""

import numpy as np


def matching(column, x):
    levels = sorted(set(column))
    if len(levels) == 1:
        return np.ones(len(column))
    x = min(max(x, levels[0]), levels[-1])
    low = max(level for level in levels[:-1] if level <= x)
    high = levels[levels.index(low) + 1]
    t = (x - low) / (high - low)
    return np.array([1 - t if value == low else t if value == high else 0 for value in column])


def recursive(weights, beliefs):
    m, g, r = np.zeros(beliefs.shape[1]), 0.0, 1.0
    for w, belief in zip(weights, beliefs, strict=True):
        p, g2, r2 = w * belief, w * (1 - belief.sum()), 1 - w
        c = 1 - (m.sum() * p.sum() - m @ p)
        m, g, r = (m * p + m * (g2 + r2) + p * (g + r)) / c, (g * g2 + g * r2 + r * g2) / c, r * r2 / c
    return m / (1 - r), g / (1 - r)


def infer(base, row, confidence):
    references, beliefs = np.array(base.references), np.array(base.beliefs)
    confidence = np.where(np.isnan(row), 0, confidence)
    exponents = np.array(base.attribute_weights) / max(base.attribute_weights)
    terms = [(c * matching(references[:, m], row[m])) ** exponents[m] for m, c in enumerate(confidence) if c]
    activation = np.array(base.weights) * (np.sum if base.connective == "or" else np.prod)(terms, axis=0)
    if not terms or not activation.any():
        return np.zeros(beliefs.shape[1]), 1.0
    return recursive(activation / activation.sum(), beliefs * confidence.mean())
