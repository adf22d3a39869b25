"""Criteria over indicators: which indicators each has, and weights that are shared out level by level."""

from collections import defaultdict
from collections.abc import Sequence
from math import isnan, nan, prod

import numpy as np

from riskmill.core.errors import InputError
from riskmill.core.result.messages import listing, say


def criteria_of(paths: Sequence[Sequence[str]]) -> dict[str, list[int]]:
    """Return each criterion's indicators, the top level first. A name that is used twice is given with its path."""
    members = defaultdict(list)
    for depth in range(max(map(len, paths), default=0)):
        for indicator, path in enumerate(paths):
            if depth < len(path):
                members[tuple(path[: depth + 1])].append(indicator)
    names = [path[-1] for path in members]
    return {path[-1] if names.count(path[-1]) == 1 else " / ".join(path): own for path, own in members.items()}


def equal_at_each_level(paths: Sequence[Sequence[str]], names: Sequence[str]) -> np.ndarray:
    whole = [[*path, name] for path, name in zip(paths, names, strict=True)]
    return down_the_levels(whole, [[nan] * len(path) for path in whole])


def down_the_levels(paths: list[list[str]], weights: list[list[float]], field: str | None = None) -> np.ndarray:
    """Return each leaf's share of the whole, from a weight for each step of its path.

    Siblings share their parent's weight, so theirs may be local or global. Where all are NaN, they share it equally.
    """
    children: dict[tuple[str, ...], dict[str, float]] = defaultdict(dict)
    for path, own in zip(paths, weights, strict=True):
        for depth, (name, weight) in enumerate(zip(path, own, strict=True)):
            first = children[tuple(path[:depth])].setdefault(name, weight)
            if abs(first - weight) > 0:
                fault = say(
                    "'{name}' has two weights, {first:g} and {second:g}. Keep one column of weights for each level.",
                    name=name,
                    first=first,
                    second=weight,
                )
                raise InputError(fault, field)
    shares = {parent: _shares(siblings, field) for parent, siblings in children.items()}
    return np.array([prod(shares[tuple(path[:depth])][name] for depth, name in enumerate(path)) for path in paths])


def _shares(siblings: dict[str, float], field: str | None) -> dict[str, float]:
    absent = [name for name, weight in siblings.items() if isnan(weight)]
    if len(absent) == len(siblings):
        return dict.fromkeys(siblings, 1 / len(siblings))
    if absent:
        raise InputError(say("There is no weight for {names}. Give one, or 0.", names=listing(absent)), field)
    total = sum(siblings.values()) or 1
    return {name: weight / total for name, weight in siblings.items()}
