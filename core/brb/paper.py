"""The paper's search: repeated runs of one mixed population, spread over the workers."""

from functools import partial
from typing import Any

import numpy as np

from riskmill.core.brb import front, kernel
from riskmill.core.brb.evolution import best_of_size, evolve, random_population
from riskmill.core.brb.found import Found
from riskmill.core.brb.settings import Settings
from riskmill.core.brb.space import Space
from riskmill.core.data.training import Training
from riskmill.core.plans import Plan, Round, seeded
from riskmill.core.result import Sheet
from riskmill.core.result.messages import say

RECORDS = 20


def seconds(training: Training, settings: Settings) -> float:
    """Estimate the CPU time of all runs."""
    rows, indicators = training.frame.shape
    most_rules = settings.rule_counts(rows, indicators)[-1]
    each = 2e-6 + rows * most_rules * (indicators + settings.n_grades) * 6e-11
    return settings.runs * settings.generations * settings.population * each


def search(training: Training, settings: Settings, seed: int) -> Plan[Found]:
    """Evolve `settings.runs` independent populations; a unit takes one of them about a second further."""
    space, counts = Space.of(training, settings), settings.rule_counts(*training.frame.shape)
    score = partial(kernel.errors, rows=space.rows(training), weight_span=0.0)
    epochs = int(min(settings.generations, 1 + seconds(training, settings) / settings.runs / 1.5))
    ends = np.linspace(0, settings.generations, epochs + 1).astype(int).tolist()
    stride = -(-settings.generations // RECORDS)

    def advance(run: int, epoch: int, before: dict[str, Any] | None) -> dict[str, Any]:
        rng = seeded(seed, run, epoch)
        if before is None:
            sizes = np.resize(counts, settings.population)
            population = random_population(sizes, (counts[-1], space.width), score, rng)
        else:
            population = before["population"]
        generation, records = ends[epoch], []
        while generation < ends[epoch + 1]:
            step = min(stride, ends[epoch + 1] - generation)
            population = evolve(population, score, step, settings.mutation, settings.crossover, rng)
            generation += step
            records.append([generation, [best_of_size(population, size)[0] for size in counts]])
        return {"population": population, "records": records}

    found = Found(trends=np.zeros(len(space.names), int))
    runs: list[Any] = [None] * settings.runs
    for epoch in range(epochs):
        units = [partial(advance, run, epoch, before) for run, before in enumerate(runs)]
        stage = say("Evolving to generation {end:,} of {last:,}", end=ends[epoch + 1], last=settings.generations)
        runs = yield Round(units, stage, epoch / epochs, (epoch + 1) / epochs, found.preview(bool(training.grades)))
        for records in zip(*(run["records"] for run in runs), strict=True):
            by_run = np.array([errors for _, errors in records]) * space.error_scale
            found.history[records[0][0]] = dict(zip(counts, by_run.min(axis=0).tolist(), strict=True))

    for size, errors in zip(counts, by_run.T, strict=True):
        found.bases[size] = space.rule_base(best_of_size(runs[errors.argmin()]["population"], size)[1], 0.0)
    found.tables.append(
        Sheet(
            key="runs",
            title=say("{measure} over {runs} runs", measure=front.measure(bool(training.grades)), runs=settings.runs),
            columns={
                "n_rules": say("rules"),
                "min": say("min"),
                "mean": say("mean"),
                "deviation": say("standard deviation"),
            },
            rows=[
                [size, errors.min(), errors.mean(), errors.std(ddof=1) if len(errors) > 1 else None]
                for size, errors in zip(counts, by_run.T, strict=True)
            ],
        )
    )
    return found
