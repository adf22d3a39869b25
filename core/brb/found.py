"""The record that every search keeps of its progress."""

from dataclasses import dataclass, field

import numpy as np

from riskmill.core.brb import front
from riskmill.core.brb.layered import LayeredBase
from riskmill.core.brb.rule_base import RuleBase
from riskmill.core.brb.short.base import ShortBase
from riskmill.core.result import Chart, Sheet

Base = RuleBase | LayeredBase | ShortBase


@dataclass
class Found:
    """What a search has found so far, and the `trends` that it holds.

    `history` maps a generation or epoch to the best error of each rule count by then, in the target's units.
    `dropped` are clear trends that would have cost accuracy. A search that holds rows out gives each size's
    `estimates` of its RMSE on them, its `default` size, and the `curve` of its islands' RMSE by generation.
    `start` is the given base that was trained.
    """

    bases: dict[int, Base] = field(default_factory=dict)
    history: dict[int, dict[int, float]] = field(default_factory=dict)
    trends: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    dropped: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    estimates: dict[int, float] = field(default_factory=dict)
    curve: dict[int, float] = field(default_factory=dict)
    default: int | None = None
    start: Base | None = None
    tables: list[Sheet] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def preview(self, graded: bool) -> Chart | None:
        """Draw the front as it stands."""
        if self.estimates:
            return front.held_out_chart(self.estimates)
        return front.chart(self.history[max(self.history)], graded=graded) if self.history else None
