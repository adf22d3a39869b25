"""The default search: one population for each rule count, exchanging individuals between epochs."""

from functools import partial
from typing import Any

import numpy as np

from riskmill.core.brb import kernel, paper
from riskmill.core.brb.evolution import Population, best_of_size, evolve, random_population
from riskmill.core.brb.found import Found
from riskmill.core.brb.settings import Settings
from riskmill.core.brb.space import Space
from riskmill.core.encoding import Training
from riskmill.core.plans import Plan, Round, seeded

EPOCHS = 10


def seconds(training: Training, settings: Settings) -> float:
    """Estimate the CPU time of the search."""
    return paper.seconds(training, settings) / settings.runs * len(settings.rule_counts(*training.frame.shape))


def search(training: Training, settings: Settings, seed: int) -> Plan[Found]:
    """Evolve the populations side by side; each takes in the best of every other after an epoch."""
    space, counts = Space.of(training, settings), settings.rule_counts(*training.frame.shape)
    score = partial(kernel.errors, rows=space.rows(training), weight_span=0.0)
    generations = -(-settings.generations // EPOCHS)

    def advance(size: int, epoch: int, populations: dict[int, Population]) -> Population:
        rng = seeded(seed, size, epoch)
        if not populations:
            own = random_population(np.full(settings.population, size), (counts[-1], space.width), score, rng)
        else:
            genes = populations[size]["genes"][np.argsort(populations[size]["errors"], kind="stable")]
            for slot, other in enumerate(sorted(set(counts) - {size}), 1):
                genes[-slot, :other] = best_of_size(populations[other], other)[1]
            sizes = populations[size]["sizes"]
            own = Population(genes=genes, sizes=sizes, errors=score(genes, sizes))
        return evolve(own, score, generations, settings.mutation, settings.crossover, rng)

    found = Found()
    populations: dict[int, Any] = {}
    for epoch in range(EPOCHS):
        units = [partial(advance, size, epoch, populations) for size in counts]
        stage = f"Evolving, epoch {epoch + 1} of {EPOCHS}"
        outputs = yield Round(units, stage, epoch / EPOCHS, (epoch + 1) / EPOCHS, found.preview())
        populations = dict(zip(counts, outputs, strict=True))
        best = {size: best_of_size(populations[size], size) for size in counts}
        found.history[(epoch + 1) * generations] = {size: best[size][0] * space.span**2 for size in counts}
    found.bases = {size: space.rule_base(best[size][1], 0.0) for size in counts}
    return found
