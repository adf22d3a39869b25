"""New starting points for the polish, made from good rule bases of the same or a neighbouring size."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Moves:
    """Makes genes from scaled rows `x`, their scaled targets, the grades' scaled utilities and held trends."""

    x: np.ndarray
    y: np.ndarray
    utilities: np.ndarray
    trends: np.ndarray
    rng: np.random.Generator

    @property
    def indicators(self) -> int:
        return self.x.shape[1]

    def ladder(self, size: int) -> np.ndarray:
        """Return rules of rising utility, whose reference values rise or fall as each indicator's trend does."""
        slopes = (self.y - self.y.mean()) @ self.x
        rising = np.where(self.trends, self.trends > 0, (slopes > 0) ^ (self.rng.random(self.indicators) < 0.1))
        genes = np.array([self._rule(utility) for utility in np.linspace(0, 1, size)])
        references = np.sort(self.rng.random((size, self.indicators)), axis=0)
        genes[:, : self.indicators] = np.where(rising, references, references[::-1])
        genes[:, self.indicators] = 0.7
        return genes

    def sparse_ladder(self, size: int) -> np.ndarray:
        """Return a ladder on the strongest indicators, and two light rules that absorb all the others."""
        strength = np.abs((self.y - self.y.mean()) @ self.x) / (self.x.std(axis=0) + 1e-12)
        weakest = np.argsort(strength * self.rng.uniform(0.7, 1, self.indicators))
        genes = np.vstack([self.ladder(size - 2), self._rule(self.y.mean()), self._rule(self.y.mean())])
        genes[:-2, : self.indicators] = np.clip(self._stretched(genes[:-2, : self.indicators]), 2e-3, 1 - 2e-3)
        genes[-1, : self.indicators], genes[-2:, self.indicators] = 1, 0.2
        for m in weakest[: self.rng.integers(1, self.indicators)]:
            self._mute(genes, m)
        return genes

    @staticmethod
    def _stretched(references: np.ndarray) -> np.ndarray:
        return (references - references.min(axis=0)) / np.ptp(references, axis=0)

    def _mute(self, genes: np.ndarray, m: int) -> None:
        """Let the two lightest rules span an indicator, with the others squeezed against its ends."""
        genes[:, m] = np.where(genes[:, m] < 0.5, 1e-3 * genes[:, m], 1 - 1e-3 * (1 - genes[:, m]))
        genes[self.rng.permutation(np.argsort(genes[:, self.indicators])[:2]), m] = 2e-3, 1 - 2e-3

    def grow(self, genes: np.ndarray) -> np.ndarray:
        """Add a rule: at a row of the table, or close beside one that exists."""
        rule = self._new_rule(genes)
        if self.rng.random() < 0.5:
            twin, other = genes[self.rng.permutation(len(genes))[:2]]
            rule = twin + self.rng.uniform(0.02, 0.5) * (other - twin)
        return np.vstack([genes, rule])

    def shrink(self, genes: np.ndarray) -> np.ndarray:
        return np.delete(genes, self.rng.integers(len(genes)), axis=0)

    def vary(self, genes: np.ndarray) -> np.ndarray:
        """Redraw a rule, or move, swap or reshuffle reference values, or shake the weights."""
        genes, rng, width = genes.copy(), self.rng, self.indicators
        (k, other), kind = rng.permutation(len(genes))[:2], rng.random()
        if kind < 0.2:
            genes[k] = self._new_rule(genes)
        elif kind < 0.3:
            genes[:, width] = np.clip(genes[:, width] + rng.normal(0, 0.15, len(genes)), 0, 1)
            genes[k, width + 1 :] = self._rule(rng.random())[width + 1 :]
        else:
            for m in rng.permutation(width)[: rng.integers(1, 2 + width // 5)]:
                column = genes[:, m]
                if kind < 0.6:
                    column[k] = self._near_a_row()[m]
                elif kind < 0.9:
                    gaps = np.abs(column - column[k]) + 2 * (np.arange(len(genes)) == k)
                    partner = gaps.argmin() if kind < 0.8 else other
                    column[[k, partner]] = column[[partner, k]]
                elif kind < 0.95:
                    self._mute(genes, m)
                else:
                    column[:] = rng.random(len(genes))
                k = rng.integers(len(genes))
        return genes

    def _new_rule(self, genes: np.ndarray) -> np.ndarray:
        row = self.rng.integers(len(self.y))
        rule = self._rule(self.y[row] if self.rng.random() < 0.5 else self.rng.random())
        rule[: self.indicators] = self._near_a_row()
        weight = self.rng.choice(genes[:, self.indicators]) + self.rng.normal(0, 0.15)
        rule[self.indicators] = np.clip(weight, 0, 1)
        return rule

    def _near_a_row(self) -> np.ndarray:
        """Return a point beside a row or, as rows crowd together, anywhere."""
        if self.rng.random() < 0.4:
            return self.rng.random(self.indicators)
        return np.clip(self.x[self.rng.integers(len(self.x))] + self.rng.normal(0, 1e-3, self.indicators), 0, 1)

    def _rule(self, utility: float) -> np.ndarray:
        return np.concatenate([np.zeros(self.indicators + 1), beliefs_for(utility, self.utilities) + 0.02])


def beliefs_for(utility: np.ndarray | float, utilities: np.ndarray) -> np.ndarray:
    """Share belief between the two grades around each utility."""
    position = np.interp(utility, utilities, np.arange(len(utilities)))
    return np.maximum(0, 1 - np.abs(np.subtract.outer(position, np.arange(len(utilities)))))
