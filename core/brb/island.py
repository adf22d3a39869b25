"""One population of the default search: all its rule bases have the same number of rules."""

from functools import partial
from typing import TypedDict

import numpy as np

from riskmill.core.brb import polish, reversals
from riskmill.core.brb.evolution import adapt
from riskmill.core.brb.moves import Moves
from riskmill.core.brb.space import Problem

INDIVIDUALS, ELITE, PROBES = 24, 5, 384
EVOLUTION_SHARE = 0.1


class State(TypedDict):
    """What a population carries from one epoch to the next.

    The `elite` are its best distinct bases, the best first. Each keeps every held direction.
    """

    genes: np.ndarray
    rates: np.ndarray
    elite: list[np.ndarray]
    losses: list[float]
    pairs: np.ndarray


def _elite(bases: list[tuple[np.ndarray, float]]) -> tuple[list[np.ndarray], list[float]]:
    """Keep the best few; of two with nearly the same loss, only the better."""
    kept: list[tuple[np.ndarray, float]] = []
    for genes, loss in sorted(bases, key=lambda base: base[1]):
        if len(kept) < ELITE and (not kept or loss > 1.004 * kept[-1][1]):
            kept.append((genes, loss))
    return [genes for genes, _ in kept], [loss for _, loss in kept]


def merged(states: list[State]) -> State:
    """Join the teams that worked on one population: the best team's state, with the elite of all."""
    joint = min(states, key=lambda state: state["losses"][0]).copy()
    joint["elite"], joint["losses"] = _elite(
        [base for s in states for base in zip(s["elite"], s["losses"], strict=True)]
    )
    return joint


def step_seconds(residuals: int, genes: int, scoring: float = 0.0) -> float:
    """Return the nominal time of one step of the polish, where scoring a base takes `scoring`."""
    return 1e-5 + 3 * scoring + residuals * genes * (4e-10 + genes * 8e-12) + genes**3 * 2e-11


class Island:
    """Improves one population. Work is counted in nominal seconds, from the sizes of the arrays, never timed."""

    def __init__(self, problem: Problem, size: int, state: State | None, rng: np.random.Generator) -> None:
        self.problem, self.size, self.rng, self.spent = problem, size, rng, 0.0
        self.moves = Moves(problem.x, problem.y, problem.utilities, problem.trends, rng)
        self.held = bool(problem.trends.any())
        if state is None:
            levels = np.full(len(problem.trends), size)
            pairs = (
                reversals.random_pairs(levels, problem.trends, PROBES, rng)
                if self.held
                else np.zeros((2, len(levels), 0))
            )
            genes = np.array([self.moves.ladder(size) for _ in range(INDIVIDUALS)])
            genes[1::2] = rng.random(genes[1::2].shape)
            state = State(genes=genes, rates=np.array([0.5, 0.8]), elite=[], losses=[], pairs=pairs)
        self.state = State(**{**state, "elite": list(state["elite"]), "losses": list(state["losses"])})

    def advance(self, smaller: list[np.ndarray], larger: list[np.ndarray], seconds: float) -> State:
        """Evolve, then polish new starts, some made from the neighbouring populations' elites."""
        state, moves, rng = self.state, self.moves, self.rng
        if not state["elite"]:
            self._admit(self._keep_directions(self._polish(moves.ladder(self.size), 30)[0], np.inf, insist=True))
            for _ in range(3):
                self._try(self._fresh())
        self._try(self._evolve(EVOLUTION_SHARE * seconds))
        while self.spent < seconds:
            kind = rng.random()
            if kind < 0.2 and smaller:
                self._try(moves.grow(self._pick(smaller)))
            elif 0.2 <= kind < 0.32 and larger:
                self._try(moves.shrink(self._pick(larger)))
            elif 0.32 <= kind < 0.4:
                self._try(self._fresh())
            else:
                self._try(moves.vary(self._pick(state["elite"])))
        return state

    def finish(self) -> np.ndarray:
        """Return the best base, polished to the end and checked harder for reversals."""
        genes, _ = self._polish(self.state["elite"][0], self.problem.final_steps, 1e-6)
        checked = self._keep_directions(genes, np.inf, starts=12) or self._keep_directions(
            self.state["elite"][0], np.inf, starts=12, insist=True
        )
        assert checked is not None
        return checked[0]

    def _fresh(self) -> np.ndarray:
        kind = self.rng.random()
        if kind < 0.5 and self.size > 3 and self.moves.indicators > 2:
            return self.moves.sparse_ladder(self.size)
        return self.moves.ladder(self.size) if kind < 0.75 else self.rng.random(self.state["genes"].shape[1:])

    def _pick(self, elite: list[np.ndarray]) -> np.ndarray:
        return elite[int(len(elite) * self.rng.random() ** 2)]

    def _evolve(self, seconds: float) -> np.ndarray:
        """Run adaptive differential evolution, with the best base among the donors, and return its best."""
        problem, state = self.problem, self.state
        score = partial(
            polish.losses,
            rows=problem.rows,
            probes=self._probes(),
            weight_span=problem.weight_span,
            prior=problem.prior,
        )
        each = 1e-4 + INDIVIDUALS * self._score_seconds()
        generations = max(1, int(seconds / each))
        state["genes"], state["rates"] = adapt(
            state["genes"], state["rates"], state["elite"][0], score, generations, self.rng
        )
        self.spent += generations * each
        return state["genes"][0]

    def _try(self, start: np.ndarray) -> None:
        """Polish briefly, and at length only if that looks promising."""
        losses = self.state["losses"]
        bar = losses[-1] if len(losses) == ELITE else np.inf
        genes, loss = self._polish(start, 6, 1e-3)
        if loss < 1.25 * bar:
            genes, loss = self._polish(genes, 10, 1e-3)
        if loss < 1.04 * bar:
            genes, loss = self._polish(genes, 60)
        if loss < bar:
            self._admit(self._keep_directions(genes, bar))

    def _admit(self, found: tuple[np.ndarray, float] | None) -> None:
        if found is not None:
            known = zip(self.state["elite"], self.state["losses"], strict=True)
            self.state["elite"], self.state["losses"] = _elite([*known, found])

    def _keep_directions(
        self, genes: np.ndarray, bar: float, starts: int = 2, insist: bool = False
    ) -> tuple[np.ndarray, float] | None:
        """Hunt for reversals, add them to the probes and polish, until none is left or the loss passes `bar`."""
        stiffness = 1.0
        for _ in range(20):
            pairs, falls = self._reversals(genes, starts)
            if falls.max(initial=0) <= reversals.TOLERANCE * self.problem.target_range:
                return genes, self._loss(genes)
            self.state["pairs"] = np.concatenate([pairs[:, :, : PROBES // 6], self.state["pairs"]], axis=2)[
                :, :, :PROBES
            ]
            genes, loss = self._polish(genes, 15, 1e-3, stiffness)
            stiffness *= 2
            if loss > bar:
                return None
        if not insist:
            return None
        # Rules that believe in all grades alike give a constant, so blending towards them must succeed.
        genes, beliefs = genes.copy(), np.s_[:, len(self.problem.trends) + 1 :]
        while self._reversals(genes, starts)[1].max(initial=0) > reversals.TOLERANCE * self.problem.target_range:
            genes[beliefs] = 0.8 * genes[beliefs] + 0.2 / len(self.problem.utilities)
        return genes, self._loss(genes)

    def _reversals(self, genes: np.ndarray, starts: int) -> tuple[np.ndarray, np.ndarray]:
        problem = self.problem
        if not self.held:
            return self.state["pairs"], np.zeros(0)

        def respond(points: np.ndarray) -> np.ndarray:
            self.spent += 4e-5 + points.shape[1] * genes.size * 4e-10
            return polish.respond(genes, np.ascontiguousarray(points), problem.utilities, problem.weight_span)

        levels = np.array([len(set(column)) for column in genes.T[: len(problem.trends)].tolist()])
        return reversals.worst_pairs(respond, levels, problem.trends, starts, self.rng)

    def _probes(self, stiffness: float = 1.0) -> polish.Probes:
        safer, riskier = np.ascontiguousarray(self.state["pairs"])
        return polish.Probes(safer, riskier, self.problem.utilities, reversals.SLACK, 0.3 * stiffness)

    def _loss(self, genes: np.ndarray) -> float:
        return self._polish(genes, 0, stiffness=0.0)[1]

    def _polish(
        self, genes: np.ndarray, steps: int, patience: float = 1e-4, stiffness: float = 1.0
    ) -> tuple[np.ndarray, float]:
        problem = self.problem
        genes, loss, taken = polish.polish(
            genes, problem.rows, self._probes(stiffness), problem.weight_span, problem.prior, steps, patience
        )
        step = step_seconds(problem.rows.y.size, genes.size, self._score_seconds())
        self.spent += 4e-5 + taken * step
        return genes, loss

    def _score_seconds(self) -> float:
        points = self.problem.rows.share.size + 2 * self.state["pairs"].shape[2]
        return 1e-6 + points * self.state["genes"][0].size * 1.2e-10
