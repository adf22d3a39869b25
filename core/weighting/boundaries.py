"""Each indicator's boundaries: the ends of the grades, from the safest to the riskiest."""

import numpy as np

from riskmill.core.data.training import Training
from riskmill.core.errors import InputError, unknown
from riskmill.core.numerics.magnitudes import near_one
from riskmill.core.result.messages import say


def given_boundaries(training: Training, given: dict[str, list[float]]) -> list[list[float]]:
    """Return each indicator's boundaries, turned round where its stated direction asks for that."""
    names = list(training.frame)
    for name in given.keys() - {"*", *names, *(f"#{position}" for position in range(len(names)))}:
        raise unknown(say("indicator"), name, names, "params.boundaries")
    boundaries = []
    for position, each in enumerate(training.encoder.indicators):
        ends = given.get(each.name) or given.get(f"#{position}") or given.get("*")
        if ends is None:
            raise InputError(
                say("'{name}' has no boundaries. Give them, or one list for all (*).", name=each.name),
                "params.boundaries",
            )
        if each.categories and each.name not in given:  # A graded indicator spans the whole scale.
            ends = np.linspace(-0.5, len(each.categories) - 0.5, len(ends)).tolist()
        against_direction = (each.trend or 0) * (ends[-1] - ends[0]) < 0
        boundaries.append(ends[::-1] if against_direction else ends)
    return boundaries


def equal_parts(training: Training, grades: int) -> list[list[float]]:
    """Cut each range into equal parts. High is risky unless a direction, or the target, says otherwise."""
    boundaries = []
    for each, values in zip(training.encoder.indicators, training.encoder.fill(training.X).T, strict=True):
        margin = 0 if each.high > each.low else max(1, abs(each.low))
        ends = np.linspace(each.low - margin, each.high + margin, grades + 1).tolist()
        trend = each.trend or (near_one(values) @ (training.y - training.y.mean()) if training.target else 1)
        boundaries.append(ends[::-1] if trend < 0 else ends)
    return boundaries
