"""Belief rule inference by the slow road: one row at a time, and the recursive form of evidential reasoning."""

import numpy as np


def degrees(levels, x):
    """Return the degree to which a number matches each reference value."""
    if len(levels) == 1:
        return {levels[0]: 1}
    x = min(max(x, levels[0]), levels[-1])
    low = max(level for level in levels[:-1] if level <= x)
    high = levels[levels.index(low) + 1]
    t = (x - low) / (high - low)
    return {level: 1 - t if level == low else t if level == high else 0 for level in levels}


def recursive(weights, beliefs):
    m, g, r = np.zeros(beliefs.shape[1]), 0.0, 1.0
    for w, belief in zip(weights, beliefs, strict=True):
        p, g2, r2 = w * belief, w * (1 - belief.sum()), 1 - w
        c = 1 - (m.sum() * p.sum() - m @ p)
        m, g, r = (m * p + m * (g2 + r2) + p * (g + r)) / c, (g * g2 + g * r2 + r * g2) / c, r * r2 / c
    return m / (1 - r), g / (1 - r)


def infer(base, row, confidence):
    """A reading is a number, NaN, or the beliefs in reference values 0, 1, 2 and so on as an array."""
    matches = []
    for m, (name, x, c) in enumerate(zip(base.indicators, row, confidence, strict=True)):
        levels = sorted({rule[m] for rule in base.references} - {None} | set(base.other_references.get(name, ())))
        if np.ndim(x):
            matches.append(dict(enumerate(x)))
        else:
            matches.append({} if np.isnan(x) else {level: c * a for level, a in degrees(levels or [0], x).items()})

    activation, beliefs = [], []
    for rule, weight, own in zip(base.references, base.weights, base.beliefs, strict=True):
        terms = []
        for value, match, importance in zip(rule, matches, base.attribute_weights, strict=True):
            raised = {level: a ** (importance / max(base.attribute_weights)) for level, a in match.items()}
            if any(match.values()) and value is not None:
                terms.append(raised[value])
            elif any(match.values()) and base.connective == "and":
                terms.append(sum(raised.values()))
        activation.append(weight * (np.sum if base.connective == "or" else np.prod)(terms))
        trust = [sum(match.values()) for value, match in zip(rule, matches, strict=True) if value is not None]
        beliefs.append(np.array(own) * np.mean(trust))
    if not any(activation):
        return np.zeros(len(base.utilities)), 1.0
    return recursive(np.array(activation) / sum(activation), np.array(beliefs))


def infer_layer(layered, name, row):
    """Conclude on one base of a layered one. `row` maps indicators to numbers."""
    base = next(layer.rules for layer in layered.layers if layer.name == name)
    readings = [row[each] if each in row else infer_layer(layered, each, row)[0] for each in base.indicators]
    return infer(base, readings, np.ones(len(readings)))
