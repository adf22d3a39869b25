"""Training rules from where they stand: AND or OR, complete or not, layered or not, with chosen parts frozen."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from riskmill.core.brb import evidence, firing, reversals
from riskmill.core.brb.firing import Readings
from riskmill.core.brb.layered import LayeredBase
from riskmill.core.brb.parameters import Parameters
from riskmill.core.brb.rule_base import FullBase, RuleBase
from riskmill.core.brb.single import SingleBase

_STEP = 1e-6
_PULL = 0.002
"""How strongly each parameter is drawn to its start, in rows' worth of squared error."""


@dataclass(frozen=True)
class Goal:
    """Rows without gaps, their wanted `outputs` (outputs, rows), and how beliefs and ignorance give outputs."""

    X: np.ndarray
    outputs: np.ndarray
    readout: np.ndarray


class Refiner:
    """Sees the `Parameters` of all layers as one vector, and improves it.

    The reference values of `pinned` indicators stay. So do a criterion's, which are grades, and those of an indicator
    that several bases read, so that its terms keep one meaning.
    """

    def __init__(self, base: FullBase, frozen: Collection[str | int], pinned: Collection[str] = ()) -> None:
        self.base, self.layers = base, LayeredBase.of(base)
        bases, first = self.layers.bases, self.layers.first_rules
        readers = Counter(name for own in bases.values() for name in own.indicators)
        pinned = {*pinned, *bases, *(name for name, count in readers.items() if count > 1)}
        self.parts = {name: Parameters(bases[name], frozen, pinned, first[name]) for name in self.layers.order}
        self.start = np.concatenate([part.start for part in self.parts.values()])
        self.free = np.concatenate([part.free for part in self.parts.values()])
        self.bounds = np.concatenate([part.bounds for part in self.parts.values()])
        self.cuts = np.cumsum([len(part.start) for part in self.parts.values()])[:-1]

    def rule_base(self, vector: np.ndarray) -> FullBase:
        """Return the base that a vector stands for. What is frozen comes back bit for bit."""
        bases = {name: self.parts[name].rule_base(own) for name, own in self._by_layer(vector).items()}
        trained = self.layers.with_rules(bases)
        return trained if isinstance(self.base, LayeredBase) else RuleBase(**dict(trained.top))

    def worst_pairs(
        self, vector: np.ndarray, trends: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Find reversals of the held `trends`, as shares of the utilities' range."""
        if not trends.any():
            return np.zeros((2, len(trends), 0)), np.zeros(0)
        draft, span, levels = self._draft(vector), np.ptp(self.base.utilities), self._levels(vector)
        counts = np.array(list(map(len, levels)))
        return reversals.worst_pairs(lambda at: draft.predict(_at_ranks(levels, at)) / span, counts, trends, 12, rng)

    def flattened(self, vector: np.ndarray) -> np.ndarray:
        return np.concatenate([self.parts[name].flattened(own) for name, own in self._by_layer(vector).items()])

    def descend(self, vector: np.ndarray, goal: Goal, pairs: np.ndarray, stiffness: float, steps: int) -> np.ndarray:
        """Take steps of L-BFGS-B on the squared error, with a penalty on the `pairs` that are reversed."""

        def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
            full = vector.copy()
            full[self.free] = values
            loss, gradient = self.loss(full, goal, pairs, stiffness)
            return loss, gradient[self.free]

        result = vector.copy()
        if self.free.any():
            options = {"maxiter": steps, "ftol": 1e-9}
            result[self.free] = minimize(objective, vector[self.free], jac=True, bounds=self.bounds, options=options).x
        return result

    def loss(self, vector: np.ndarray, goal: Goal, pairs: np.ndarray, stiffness: float) -> tuple[float, np.ndarray]:
        """Return the summed squared error with its penalties, and its gradient."""

        def rows_at(at: np.ndarray) -> Readings:
            probes = _at_ranks(self._levels(at), np.hstack(list(pairs)))
            return Readings.of(self.layers.indicators, np.vstack([goal.X, probes]))

        rows, readings, top = len(goal.X), rows_at(vector), self.layers.order[-1]
        passes, beliefs = dict[str, _Pass](), dict[str, np.ndarray]()
        for name, own in self._by_layer(vector).items():
            passes[name] = _Pass(self.parts[name].draft(own), self.layers.readings_of(name, readings, beliefs))
            beliefs[name] = passes[name].combined[:-1].T
        combined = passes[top].combined

        utilities = np.array(self.base.utilities)
        scale = np.append(utilities - utilities.min(), np.ptp(utilities) / 2) / np.ptp(utilities)
        errors = goal.readout @ combined[:, :rows] - goal.outputs
        safer, riskier = np.split(scale @ combined[:, rows:], 2)
        falls, drift = np.maximum(safer - riskier - reversals.SLACK, 0), vector - self.start
        loss = (errors**2).sum() + rows * stiffness * falls @ falls + _PULL * drift @ drift

        by_fall = np.outer(scale, rows * stiffness * falls)
        by_combined = {name: np.zeros(own.combined.shape) for name, own in passes.items()}
        by_combined[top] = 2 * np.hstack([goal.readout.T @ errors, by_fall, -by_fall])
        gradient = 2 * _PULL * drift
        for name, places in reversed(self._by_layer(np.arange(len(vector))).items()):
            part, forward = self.parts[name], passes[name]
            by_w, by_belief = forward.backward(by_combined[name])
            for criterion in forward.readings.criteria:
                by_combined[criterion][:-1] += forward.by_criterion(criterion, by_combined[name])

            levels, attribute_weights, weights, genes = np.split(places, part.cuts)
            # Levels and attribute weights are few, and act through the activations alone: differences will do.
            for index in (index for index in (*levels, *attribute_weights) if self.free[index]):
                shifted = vector.copy()
                shifted[index] += _STEP
                told = self.layers.readings_of(name, rows_at(shifted), beliefs)
                gradient[index] += (
                    by_w * (firing.at_once(part.draft(shifted[places]), told)[0] - forward.w)
                ).sum() / _STEP
            gradient[weights] += (forward.w * (by_w - (forward.w * by_w).sum(axis=0))).sum(axis=1)
            gradient[genes] += part.by_genes(vector[places], by_belief)
        return float(loss), gradient

    def _by_layer(self, vector: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(self.parts, np.split(vector, self.cuts), strict=True))

    def _levels(self, vector: np.ndarray) -> list[np.ndarray]:
        """Return the reference values of each of the table's indicators, in any base."""
        found: dict[str, np.ndarray] = {}
        for part, own in zip(self.parts.values(), self._by_layer(vector).values(), strict=True):
            for name, levels in zip(part.base.indicators, part.levels_at(own), strict=True):
                found[name] = np.union1d(found[name], levels) if name in found else levels
        return [found[name] for name in self.layers.indicators]

    def _draft(self, vector: np.ndarray) -> LayeredBase:
        return self.layers.with_rules(
            {name: self.parts[name].draft(own) for name, own in self._by_layer(vector).items()}
        )


class _Pass:
    """One base's inference, with the steps that its gradient needs. Rows are the last axis."""

    def __init__(self, base: SingleBase, readings: Readings) -> None:
        self.base, self.readings, self.beliefs = base, readings, np.asarray(base.beliefs)
        self.w, self.certainty = firing.at_once(base, readings)
        # A rule that fires alone would make a factor zero, and the gradient divides by the factors.
        self.below_one = np.minimum(self.w, 1 - 1e-13)
        self.products = evidence.products(self.below_one, self.beliefs, self.certainty)
        self.combined = evidence.normalise(self.products)

    def backward(self, by_combined: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Carry a gradient back through the equations in `evidence`, to the activation weights and the beliefs."""
        P, R, Q = self.products[:-2], self.products[-2], self.products[-1]
        # The combined beliefs are the masses P - R and R - Q over their total, which is 0 where no rule fires.
        total = (P - R).sum(axis=0) + (R - Q)
        by_mass = (by_combined - (by_combined * self.combined).sum(axis=0)) / np.where(total > 0, total, np.inf)
        by_P, by_ignorance = by_mass[:-1], by_mass[-1]
        by_product = np.vstack([by_P, by_ignorance - by_P.sum(axis=0)])

        # Each P and R has one factor 1 - certain * against for each rule, and Q one factor 1 - w.
        assigned, certain = self.beliefs.sum(axis=1, keepdims=True), self.below_one * self.certainty
        against = np.hstack([assigned - self.beliefs, assigned])
        by_factor = by_product * self.products[:-1] / np.maximum(1 - against[:, :, None] * certain[:, None], 1e-300)
        by_w = by_ignorance * Q / (1 - self.below_one) - self.certainty * np.einsum("kn,kni->ki", against, by_factor)
        return by_w, np.einsum("ki,kni->kn", certain, by_factor[:, : len(P)])

    def by_criterion(self, name: str, by_combined: np.ndarray) -> np.ndarray:
        """Carry a gradient back to a criterion's beliefs. Rows are independent, so one difference serves a grade."""
        criteria, slopes = self.readings.criteria, []
        for step in _STEP * np.eye(criteria[name].shape[1]):
            shifted = _Pass(self.base, replace(self.readings, criteria={**criteria, name: criteria[name] + step}))
            slopes.append((by_combined * (shifted.combined - self.combined)).sum(axis=0) / _STEP)
        return np.array(slopes)


def _at_ranks(levels: list[np.ndarray], points: np.ndarray) -> np.ndarray:
    return np.column_stack([np.interp(p, np.linspace(0, 1, len(v)), v) for p, v in zip(points, levels, strict=True)])
