"""What training did to given rules."""

from collections.abc import Iterator

import numpy as np

from riskmill.core.brb.found import Base
from riskmill.core.brb.layered import LayeredBase
from riskmill.core.brb.rule_base import FullBase
from riskmill.core.brb.short.base import ShortBase
from riskmill.core.brb.single import SingleBase
from riskmill.core.result import Sheet
from riskmill.core.result.messages import say

_NOTICEABLE, _NOTICEABLE_RATIO = 0.01, 1.05

_Move = tuple[str, float, float]


def moved_rules(before: Base, after: Base) -> Sheet:
    """List the rules whose conclusion changed, those that changed most first."""
    old, new = _conclusions(before), _conclusions(after)
    if isinstance(before, ShortBase):
        spans = np.ptp(before.utilities) if before.utilities else np.abs([*old, *new]).max(initial=0)
    else:
        spans = np.concatenate([[np.ptp(own.utilities)] * own.n_rules for own in LayeredBase.of(before).bases.values()])
    moves = np.abs(new - old) / np.maximum(spans, 1e-300)
    changed = [rule for rule in np.argsort(-moves, kind="stable") if moves[rule] > _NOTICEABLE]
    return Sheet(
        key="moved",
        title=say("Rules that training moved"),
        columns={"rule": say("rule"), "before": say("before"), "after": say("after")},
        rows=[[int(rule) + 1, old[rule], new[rule]] for rule in changed],
        note=say("Each conclusion is given as its expected utility, or its effect on the number."),
    )


def moved_settings(before: FullBase, after: FullBase) -> Sheet:
    """List the reference values, attribute weights and rule weights that changed."""
    old, new = LayeredBase.of(before), LayeredBase.of(after)
    rows = [
        [name, *move] if isinstance(before, LayeredBase) else list(move)
        for name, own in old.bases.items()
        for move in (*_references(own, new.bases[name]), *_weights(own, new.bases[name], old.first_rules[name]))
    ]
    columns = {"what": say("what"), "before": say("before"), "after": say("after")}
    return Sheet(
        key="moved_settings",
        title=say("Reference values and weights that training moved"),
        columns={"base": say("base"), **columns} if isinstance(before, LayeredBase) else columns,
        rows=rows,
        note=say("Only the ratios of weights within a base matter."),
    )


def _references(before: SingleBase, after: SingleBase) -> Iterator[_Move]:
    for name, levels, moved in zip(before.indicators, before.levels(), after.levels(), strict=True):
        for old, new in zip(levels, moved, strict=False):
            if abs(new - old) > _NOTICEABLE * np.ptp(levels):
                term = before.term(name, old) or say("reference value")
                yield say("{term} of {name}", term=term, name=name), old, new


def _weights(before: SingleBase, after: SingleBase, first: int) -> Iterator[_Move]:
    labels = [say("weight of {name}", name=name) for name in before.indicators]
    labels += [say("weight of rule {rule}", rule=first + rule) for rule in range(before.n_rules)]
    weights = before.attribute_weights + before.weights, after.attribute_weights + after.weights
    for label, old, new in zip(labels, *weights, strict=True):
        if max(old, new) > _NOTICEABLE_RATIO * min(old, new):
            yield label, old, new


def _conclusions(base: Base | SingleBase) -> np.ndarray:
    if isinstance(base, LayeredBase):
        return np.concatenate([_conclusions(own) for own in base.bases.values()])
    if isinstance(base, ShortBase) and not base.grades:
        return base.evidence[:, 0]
    beliefs = np.array([rule.then for rule in base.rules] if isinstance(base, ShortBase) else base.beliefs)
    return beliefs @ base.utilities / np.maximum(beliefs.sum(axis=1), 1e-300)
