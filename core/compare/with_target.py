"""A comparison by the error on unseen rows."""

from typing import Any

from riskmill.core import methods
from riskmill.core.compare import blend
from riskmill.core.compare.contain import contained
from riskmill.core.compare.entry import Entry
from riskmill.core.compare.leaderboard import Leaderboard
from riskmill.core.compare.settings import Entrant, Settings, admitted
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError
from riskmill.core.evaluation.cross_validation import cross_validate
from riskmill.core.jobs import costs
from riskmill.core.methods import Fit, Method
from riskmill.core.plans import Fork, Plan
from riskmill.core.result.messages import say


def entrants(training: Training, settings: Settings) -> tuple[list[Entrant], dict[str, str]]:
    """Return the methods to run, the references among them, and why each other one is left out."""
    stated = any(each.trend for each in training.encoder.indicators)

    def admit(method: Method[Any], own: dict[str, Any]) -> Entrant:
        if not settings.methods and method.name not in settings.settings and not method.suits(training):
            raise InputError(say("It does not suit this table."))
        if stated and not method.takes_directions:
            raise InputError(say("It cannot honour the stated directions."))
        return Entrant(method, method.settings(**own), training)

    running, skipped = admitted(settings, lambda method: "outcomes" in method.situations, admit)
    references = [methods.find(name, references=True) for name in methods.REFERENCES]
    return running + [Entrant(each, each.settings(), training) for each in references if each.suits(training)], skipped


def check(training: Training, settings: Settings) -> None:
    for name in settings.of_system:
        fault = say("'{name}' is for assessment without a target. Leave out either it or the target.", name=name)
        raise InputError(fault, f"params.{name}")
    if not training.folds:
        raise InputError(say("Methods are compared on rows they did not see. Use 2 or more folds."), "validation.folds")
    entrants(training, settings)


def seconds(training: Training, settings: Settings) -> float:
    running, _ = entrants(training, settings)
    return sum(costs.fitting_seconds(each.method, training, each.settings) for each in running)


def plan(training: Training, settings: Settings, seed: int) -> Plan[Fit]:
    running, skipped = entrants(training, settings)
    running = [each.seeded(seed) for each in running]
    plans = [contained(cross_validate(each.method, training, each.settings, seed, each.seed)) for each in running]
    entries, failed = [], {}
    for each, end in zip(running, (yield Fork(plans, say("Trying the other methods"))), strict=True):
        if end.value is None:
            failed[each.name] = end.error or ""
        else:
            entries.append(Entry.of(each, end.value, end.cpu_seconds))
    if not entries:
        raise InputError(say("Every method failed. The first said: {error}", error=next(iter(failed.values()))))
    first_runs = {entry.method.name: entry for entry in entries if entry.entrant.number <= 1}
    if first_runs and (
        blended := blend.blend_of({name: each.fit.default for name, each in first_runs.items()}, training)
    ):
        seconds = sum(entry.metrics["cpu_seconds"] for entry in first_runs.values())
        entries.append(Entry.of(Entrant(blend.METHOD, blend.METHOD.settings(), training, seed=seed), blended, seconds))
    board = Leaderboard(entries, failed, skipped)
    return Fit.among(board.variants(), board.recommended.entrant.id)
