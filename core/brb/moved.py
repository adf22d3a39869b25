"""What training did to given rules."""

import numpy as np

from riskmill.core.brb.found import Base
from riskmill.core.brb.short.base import ShortBase
from riskmill.core.result import Sheet
from riskmill.core.result.messages import say

_NOTICEABLE = 0.01


def moved_rules(before: Base, after: Base) -> Sheet:
    """List the rules whose conclusion changed, those that changed most first."""
    old, new = _conclusions(before), _conclusions(after)
    span = np.ptp(before.utilities) if before.utilities else np.abs([*old, *new]).max(initial=0)
    changed = [
        rule for rule in np.argsort(-np.abs(new - old), kind="stable") if abs(new - old)[rule] > _NOTICEABLE * span
    ]
    return Sheet(
        key="moved",
        title=say("Rules that training moved"),
        columns={"rule": say("rule"), "before": say("before"), "after": say("after")},
        rows=[[int(rule) + 1, old[rule], new[rule]] for rule in changed],
        note=say("Each conclusion is given as its expected utility, or its effect on the number."),
    )


def _conclusions(base: Base) -> np.ndarray:
    if isinstance(base, ShortBase) and not base.grades:
        return base.evidence[:, 0]
    beliefs = np.array([rule.then for rule in base.rules] if isinstance(base, ShortBase) else base.beliefs)
    return beliefs @ base.utilities / np.maximum(beliefs.sum(axis=1), 1e-300)
