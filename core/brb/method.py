"""The `brb` method, as the registry sees it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from riskmill.core.brb import default_search, examples, expert, front, paper, spreadsheet
from riskmill.core.brb.describe import describe
from riskmill.core.brb.rule_base import RuleBase
from riskmill.core.brb.settings import Settings
from riskmill.core.data.targets import Grades, Target, own_names, target_of
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError, unknown
from riskmill.core.methods import Example, Fit, Method, Variant
from riskmill.core.methods.contract import Named
from riskmill.core.plans import Plan, Round, within
from riskmill.core.result.messages import counted, listing, say

MOST_INDICATORS, MOST_GRADES = 120, 20


def _search(settings: Settings) -> Any:
    """Return the module whose `search` and `seconds` suit the settings."""
    if settings.rule_base is not None or settings.connective == "and":
        return expert
    return paper if settings.preset == "paper" else default_search


def check(training: Training, settings: Settings) -> None:
    """Refuse settings that do not suit the rows."""
    if training.frame.shape[1] > MOST_INDICATORS:
        raise InputError(
            say(
                "Rules can speak of at most {most_indicators} indicators. Choose fewer.",
                most_indicators=MOST_INDICATORS,
            ),
            "indicators",
        )
    if len(training.grades or ()) > MOST_GRADES:
        raise InputError(
            say("The target may have at most {most_grades} grades. Merge some.", most_grades=MOST_GRADES), "target"
        )
    if isinstance(training.target, Grades) and _states_another_scale(training.target, settings):
        raise InputError(say("Methods are compared on one scale. Leave the utilities out."), "params.utilities")
    for name in settings.bounds:
        if name not in training.frame:
            raise unknown(say("indicator"), name, training.frame, "params.bounds")
    if _search(settings) is expert:
        rules = expert.starts(training, settings)[0].n_rules
        if beyond := [part for part in settings.frozen if isinstance(part, int) and not 1 <= part <= rules]:
            raise InputError(
                say("There is no rule {names} among the {rules} to freeze.", names=listing(beyond), rules=rules),
                "params.frozen",
            )
    elif _search(settings) is paper:
        if any(indicator.trend for indicator in training.encoder.indicators):
            raise InputError(say("The paper's search holds no direction. Use the default preset."), "directions")
        if settings.population < len(settings.rule_counts(*training.frame.shape)):
            raise InputError(
                say("The population needs an individual for each rule count. Raise it."), "params.population"
            )


def seconds(training: Training, settings: Settings) -> float:
    """Estimate the CPU time of the search, and of scoring all rows with the base of each size."""
    return _search(settings).seconds(training, settings) + training.frame.size * 2e-7


def plan(training: Training, settings: Settings, seed: int) -> Plan[Fit]:
    """Find the best base of each size, and choose the elbow of their front."""
    found = yield from within(_search(settings).search(training, settings, seed), 0, 0.99)
    for base in found.bases.values():
        base.grades = training.grades or base.grades
    errors: dict[int, float] = {}
    if training.target:
        # These are units because every worker repeats the code between rounds, and a table may be long.
        units = [partial(_error, base, training) for base in found.bases.values()]
        errors = dict(zip(found.bases, (yield Round(units, say("Measuring"), 0.99, 1, found.preview())), strict=True))
    variants = [
        Variant(
            front.variant_id(size),
            counted("{count} rule", "{count} rules", size),
            base,
            training.target or target_of("risk", base.grades),
            partial(describe, training, found, errors, size),
            training,
            learned=settings.train,
            given=settings.rule_base is not None,
        )
        for size, base in found.bases.items()
    ]
    return Fit.among(variants, front.variant_id(front.elbow(errors) if errors else min(found.bases)))


def rescale(target: Target, settings: Settings) -> Target:
    """Give grades the utilities that the settings or the rules state, or else their names, if those rise."""
    if not isinstance(target, Grades):
        return target
    utilities = _stated_utilities(settings)
    if utilities is None and _rises(target.numbers):
        utilities = target.numbers
    if utilities is None:
        return target
    if len(utilities) != len(target.grades) or not _rises(utilities):
        raise InputError(
            say("Give one utility for each of the grades {grades}, rising.", grades=listing(target.grades)),
            "params.utilities" if settings.utilities else spreadsheet.FIELD,
        )
    return Grades(name=target.name, grades=target.grades, notation=target.notation, utilities=utilities)


def name_grades(values: list[float], settings: Settings) -> dict[float, str] | None:
    """Keep a target a number if the settings spread other grades over it."""
    if settings.rule_base is not None:
        suits = spreadsheet.grade_numbers(settings.rule_base) == values
    else:
        suits = len(settings.utilities or values) == len(values)
    return own_names(values) if suits else None


def _stated_utilities(settings: Settings) -> list[float] | None:
    if settings.utilities is None and settings.rule_base is not None:
        return spreadsheet.stated_utilities(settings.rule_base)
    return settings.utilities


def _rises(values: list[float]) -> bool:
    return len(values) > 1 and bool((np.diff(values) > 0).all())


def _states_another_scale(target: Grades, settings: Settings) -> bool:
    stated = _stated_utilities(settings)
    return stated is not None and stated != target.on_scale(np.arange(1, len(target.grades) + 1)).tolist()


def settle(training: Training, settings: Settings) -> Settings:
    """Choose the rule counts by the whole table, since a fold has fewer rows and might search others."""
    if _search(settings) is expert:
        counts: Sequence[int] = [base.n_rules for base in expert.starts(training, settings)]
    else:
        counts = settings.rule_counts(*training.frame.shape)
    return settings.model_copy(update={"n_rules": (min(counts), max(counts))})


def _error(base: RuleBase, training: Training) -> float:
    scores = base.score(training.X)
    if not training.grades:
        return float(np.mean((scores.prediction - training.y) ** 2))
    actual = np.eye(len(training.grades))[training.y.astype(int) - 1]
    return float(((scores.probabilities - actual) ** 2).sum(axis=1).mean())


def _columns(settings: Settings) -> list[Named] | None:
    if settings.rule_base is None:
        return None
    return spreadsheet.named_indicators(settings.rule_base)


METHOD = Method(
    name="brb",
    title=say("Belief rule base"),
    task=say("Learn readable rules"),
    about=say(
        "Finds a few IF-THEN rules with degrees of belief, or starts from an expert's, and holds clear trends so "
        "that a worse reading never gets a safer answer."
    ),
    source=say("Xu et al., Acta Automatica Sinica, doi 10.16383/j.aas.c190580; Yang and Xu 2002."),
    settings=Settings,
    predictor=RuleBase,
    check=check,
    seconds=seconds,
    plan=plan,
    example=Example("Pipeline leaks", examples.pipeline, {"target": "leak_size", "params": {"effort": "quick"}}),
    needs_target=lambda settings: settings.train,
    columns=_columns,
    suits=lambda training: training.frame.shape[1] <= 30,
    name_grades=name_grades,
    learns_gaps=lambda settings: False,
    rescale=rescale,
    settle=settle,
    selector=front.SELECTOR,
)
