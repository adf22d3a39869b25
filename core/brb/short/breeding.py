"""New rules from a population's own: a strong rule, or a part of one, gains the condition that helps most."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from riskmill.core.brb.short import scan
from riskmill.core.brb.short.genes import AMONG, FALLING, RISING, Gene, Rule, Vocabulary
from riskmill.core.brb.short.population import Population

MOST_INDICATORS = 3
_PARENTS, _COLUMNS_TRIED = 8, 0.7


def generation(
    population: Population, size: int, born: int, rng: np.random.Generator, guests: Sequence[Rule] = ()
) -> None:
    """Let so many be `born`, of the population's offspring and its `guests`, and then cull it to `size`."""
    simple = _fittest(list(_offspring(population, (), rng)), 8 + 2 * born)
    parents = _parents(population, _PARENTS + born, rng)
    compound = _fittest([each for parent in parents for each in _offspring(population, parent, rng)], 24 + 6 * born)
    population.admit([*simple, *compound, *filter(None, parents), *guests], born)
    population.cull_to(size)


def _fittest(offspring: list[tuple[float, Rule]], count: int) -> list[Rule]:
    # Opposite conditions gain the same, and rounding must not choose between them.
    top = max((gain for gain, _ in offspring), default=0) or 1
    return [rule for _, rule in sorted(offspring, key=lambda each: -round(each[0] / top, 9))[:count]]


def _parents(population: Population, count: int, rng: np.random.Generator) -> list[Rule]:
    """Draw among the rules, their parts and the opposites of single conditions, the stronger more often."""
    vocabulary, chances = population.grid.vocabulary, defaultdict[Rule, float](float)
    for rule, strength in zip(population.rules, population.strengths, strict=True):
        chances[rule] += strength
        if len(rule) == 1:
            chances[(vocabulary.opposite(rule[0]),)] += strength
        for dropped in rule if len(rule) > 1 else ():
            chances[tuple(gene for gene in rule if gene != dropped)] += strength
    parents, lots = list(chances), np.array(list(chances.values())) / rng.exponential(size=len(chances))
    return [parents[number] for number in np.argsort(-lots, kind="stable")[:count]]


def _offspring(population: Population, parent: Rule, rng: np.random.Generator) -> Iterator[tuple[float, Rule]]:
    """Yield the parent with each column's best further conditions, and a quick estimate of their gains."""
    grid, vocabulary = population.grid, population.grid.vocabulary
    room = _room(vocabulary, parent, population.trends)
    if parent:
        room = {column: limits for column, limits in room.items() if rng.random() < _COLUMNS_TRIED}
    if not room:
        return
    columns, limits = np.array(list(room)), np.array(list(room.values()))
    sums = scan.tally(
        grid.bins, grid.places, grid.match(parent), population.pull, population.weight, vocabulary.most_bins, columns
    )
    ramps = scan.best_ramps(sums, vocabulary.knots[columns], limits, population.trends[columns], population.penalty)
    taken = {gene[:2] for gene in parent}
    for column, own_sums, own_ramps in zip(room, sums, ramps.tolist(), strict=True):
        codes = vocabulary.columns[column].codes
        genes = (
            _sets(column, own_sums[:codes], population.penalty) if codes else _ramps(column, own_ramps, bool(parent))
        )
        for gain, gene in genes:
            # Alone, a condition and its opposite say the same. The rarer leaves the usual row with no rule.
            if gene[:2] not in taken and (parent or grid.degree(gene).mean() <= 0.5 + 1e-9):
                yield gain, tuple(sorted((*parent, gene)))


def _room(vocabulary: Vocabulary, parent: Rule, trends: np.ndarray) -> dict[int, tuple[int, int]]:
    """Return the columns that a parent may still speak of, with the first and last knot that are free."""
    spoken_of = {vocabulary.columns[gene[0]].source for gene in parent}
    room = {
        number: (0, last)
        for number, (column, last) in enumerate(zip(vocabulary.columns, vocabulary.last_knots.tolist(), strict=True))
        if column.source not in spoken_of and len(spoken_of) < MOST_INDICATORS
    }
    for column, kind, *knots in parent:
        is_lone_ramp = kind != AMONG and sum(gene[0] == column for gene in parent) == 1
        if is_lone_ramp and not trends[column]:  # A second ramp, the other way, makes it "medium".
            room[column] = (knots[1], vocabulary.last_knots[column]) if kind == RISING else (0, knots[0])
    return room


def _ramps(column: int, best: list[list[float]], has_parent: bool) -> list[tuple[float, Gene]]:
    ways = [(scan.BESIDE, RISING), (scan.BESIDE, FALLING)]
    if has_parent:
        ways += [(scan.RISING_INSTEAD, RISING), (scan.FALLING_INSTEAD, FALLING)]
    return [(best[way][0], (column, kind, int(best[way][1]), int(best[way][2]))) for way, kind in ways if best[way][0]]


def _sets(column: int, sums: np.ndarray, penalty: float) -> list[tuple[float, Gene]]:
    """Split the categories where their order by mean pull is best cut."""
    weights, total = sums[:, 2], sums[:, 2].sum() + 1e-12
    pulls = sums[:, 0] - weights * sums[:, 0].sum() / total
    order = np.argsort(pulls / (weights + penalty), kind="stable")
    pull_below, weight_below = pulls[order].cumsum()[:-1], weights[order].cumsum()[:-1]
    gains = pull_below**2 / (weight_below * (1 - weight_below / total) + penalty)
    return [(gains.max(), (column, AMONG, *sorted(part.tolist()))) for part in np.split(order, [gains.argmax() + 1])]
