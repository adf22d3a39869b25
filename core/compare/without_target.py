"""A comparison of the methods that need no target, on one indicator system."""

from typing import Any

from riskmill.core.compare.contain import contained
from riskmill.core.compare.cross_check import CrossCheck, Opinion
from riskmill.core.compare.settings import Entrant, Settings, admitted
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError, parse
from riskmill.core.methods import Fit, Method
from riskmill.core.plans import Fork, Plan
from riskmill.core.result.messages import listing, say
from riskmill.core.weighting.settings import Weighing
from riskmill.core.weighting.system import system_for, with_directions


def entrants(training: Training, settings: Settings) -> tuple[list[Entrant], dict[str, str]]:
    """Methods that take an indicator system get all of it. The others get its directions."""
    system = system_for(training, settings, settings.n_grades)
    directed = None if training.votes else with_directions(training, system)

    def admit(method: Method[Any], own: dict[str, Any]) -> Entrant:
        takes_system = issubclass(method.settings, Weighing)
        chosen = parse(method.settings, (settings.of_system if takes_system else {}) | own)
        if method.needs_target(chosen) or method.label:
            raise InputError(say("It learns from a target."))
        if takes_system:
            return Entrant(method, chosen, training)
        if directed is None:
            raise InputError(say("It cannot grade votes."))
        return Entrant(method, chosen, directed)

    return admitted(settings, lambda method: method.situations[0] != "outcomes", admit)


def check(training: Training, settings: Settings) -> None:
    """A table with neither boundaries nor directions more likely lacks its target than means to do without one."""
    is_directed = all(each.trend or each.categories for each in training.encoder.indicators)
    is_typed_by_method = any("boundaries" in own for own in settings.settings.values())
    if not (settings.has_boundaries or training.votes or is_directed or is_typed_by_method):
        fault = say(
            "compare needs a target, the column to predict: choose from {names}. To compare assessments without "
            "one, give an indicator system, boundaries, or each indicator's direction.",
            names=listing(training.frame),
        )
        raise InputError(fault, "target")
    running, skipped = entrants(training, settings)
    if not any(isinstance(each.settings, Weighing) for each in running) and skipped:
        raise InputError(next(iter(skipped.values())), "params")


def seconds(training: Training, settings: Settings) -> float:
    return sum(each.method.seconds(training, each.settings) for each in entrants(training, settings)[0])


def plan(training: Training, settings: Settings, seed: int) -> Plan[Fit]:
    running, skipped = entrants(training, settings)
    running = [each.seeded(seed) for each in running]
    plans = [contained(each.method.fit(each.training, each.settings, each.seed)) for each in running]
    ends = yield Fork(plans, say("Trying the other methods"))
    opinions: list[Opinion] = []
    failed = {}
    for each, end in zip(running, ends, strict=True):
        if end.value is None:
            failed[each.name] = end.error or ""
            continue
        scores, grades = end.value.predictor.score(each.training.X), end.value.target.grades
        assert scores.grade is not None
        shared = next((other.fit.target.grades for other in opinions if other.on_system), grades)
        on_system = isinstance(each.settings, Weighing) and grades == shared
        opinions.append(Opinion(each, end.value, scores.grade, scores.risk, on_system))
    if not opinions:
        raise InputError(say("Every method failed. The first said: {error}", error=next(iter(failed.values()))))
    return Fit.among(CrossCheck(training, opinions, failed, skipped).variants(), opinions[0].entrant.id)
