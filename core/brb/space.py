"""The space that is searched: from a table's units to genes in [0, 1], and back."""

from dataclasses import dataclass

import numpy as np

from riskmill.core.brb import kernel
from riskmill.core.brb.rule_base import RuleBase
from riskmill.core.brb.settings import Settings
from riskmill.core.encoding import Training


@dataclass(frozen=True)
class Space:
    """The indicators' names and bounds, and the grades' utilities."""

    names: list[str]
    low: np.ndarray
    high: np.ndarray
    utilities: np.ndarray

    @classmethod
    def of(cls, training: Training, settings: Settings) -> "Space":
        """Take the bounds and utilities that the settings give, and the rest from the rows."""
        indicators, y = training.encoder.indicators, training.y
        low, high = np.array([settings.bounds.get(each.name, (each.low, each.high)) for each in indicators]).T
        if training.target.grades:
            utilities = np.arange(1.0, len(training.target.grades) + 1)
        else:
            utilities = np.array(settings.utilities or np.linspace(y.min(), y.max(), settings.n_grades))
        # A column may be constant within one fold. Any width will do, as no row lies inside it.
        high = np.where(high > low, high, low + np.maximum(1, np.abs(low)))
        return cls([each.label for each in indicators], low, high, utilities)

    @property
    def width(self) -> int:
        """The number of genes in one rule."""
        return len(self.names) + 1 + len(self.utilities)

    def rows(self, training: Training) -> kernel.Rows:
        """Scale the rows for the kernel. The target's scale is that of the utilities."""
        x = np.clip((training.encoder.fill(training.X) - self.low) / (self.high - self.low), 0, 1)
        lowest, span = self.utilities[0], self.span
        return kernel.merge_rows(x, (training.y[:, None] - lowest) / span, (self.utilities[None] - lowest) / span)

    @property
    def span(self) -> float:
        """The range of the utilities; a kernel's error times its square is in the target's units."""
        return float(np.ptp(self.utilities)) or 1.0

    def rule_base(self, genes: np.ndarray, weight_span: float) -> RuleBase:
        """Decode genes into rules in the table's units, the safest rule first."""
        references, weights, beliefs = kernel.decode(genes, len(self.names), weight_span)
        order = np.argsort(beliefs @ self.utilities, kind="stable")
        return RuleBase(
            indicators=self.names,
            references=np.where(references == 1, self.high, self.low + references * (self.high - self.low))[order],
            weights=(weights / weights.max())[order],
            beliefs=beliefs[order],
            utilities=self.utilities,
        )
