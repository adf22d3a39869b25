"""How well a probability tells events from the other rows: the ROC curve, AUC and KS."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

_Z = 1.96


@dataclass(frozen=True)
class Roc:
    """The `events` and `others` at each distinct probability, from the highest."""

    events: np.ndarray
    others: np.ndarray

    @classmethod
    def of(cls, probability: np.ndarray, is_event: np.ndarray) -> Self:
        level = np.unique(-probability, return_inverse=True)[1]
        return cls(np.bincount(level, is_event), np.bincount(level, ~is_event))

    @property
    def caught(self) -> np.ndarray:
        """The share of events at or above each cut-off, from one that raises no alarm."""
        return np.append(0, self.events.cumsum()) / self.events.sum()

    @property
    def false_alarms(self) -> np.ndarray:
        return np.append(0, self.others.cumsum()) / self.others.sum()

    @property
    def inspected(self) -> np.ndarray:
        rows = np.append(0, (self.events + self.others).cumsum())
        return rows / rows[-1]

    def auc(self) -> tuple[float, float]:
        """Return the area under the curve, and its standard error (DeLong, DeLong and Clarke-Pearson 1988)."""
        others_below, events_above = 1 - _midpoints(self.false_alarms), _midpoints(self.caught)
        area = self.events @ others_below / self.events.sum()
        variance = sum(
            rows @ (placements - area) ** 2 / (rows.sum() * max(rows.sum() - 1, 1))
            for rows, placements in ((self.events, others_below), (self.others, events_above))
        )
        return float(area), float(np.sqrt(variance))

    def figures(self) -> dict[str, float]:
        """Return AUC and KS, each with a 95% interval."""
        area, error = self.auc()
        gaps = self.caught - self.false_alarms
        ks, widest = float(gaps.max()), gaps.argmax()
        ks_variance = 0.0
        for share, rows in ((self.caught[widest], self.events.sum()), (self.false_alarms[widest], self.others.sum())):
            tempered = (share * rows + 1) / (rows + 2)
            ks_variance += tempered * (1 - tempered) / (rows + 2)
        ks_margin = _Z * float(np.sqrt(ks_variance))
        low, high = self._interval(area, error)
        return {
            "auc": area,
            "auc_low": low,
            "auc_high": high,
            "ks": ks,
            "ks_low": max(ks - ks_margin, 0),
            "ks_high": min(ks + ks_margin, 1),
        }

    def _interval(self, area: float, error: float) -> tuple[float, float]:
        """Take it on the logit scale. With no spread to go by, allow what so few rows could hide."""
        if error == 0 and area in (0, 1):
            hidden = 1 - 0.025 ** (1 / min(self.events.sum(), self.others.sum()))
            return max(area - hidden, 0), min(area + hidden, 1)
        margin = _Z * error / (area * (1 - area))
        return float(expit(logit(area) - margin)), float(expit(logit(area) + margin))


def auc_error(area: float, events: float, others: float) -> float:
    """Return the standard error of an AUC of this true `area` (Hanley and McNeil 1982)."""
    among_events, among_others = area / (2 - area) - area**2, 2 * area**2 / (1 + area) - area**2
    variance = area * (1 - area) + (events - 1) * among_events + (others - 1) * among_others
    return float(np.sqrt(max(variance, 0) / (events * others)))


def _midpoints(shares: np.ndarray) -> np.ndarray:
    return (shares[1:] + shares[:-1]) / 2
