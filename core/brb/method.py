"""The `brb` method, as the registry sees it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from riskmill.core.brb import (
    examples,
    expert,
    front,
    layered_sheet,
    or_search,
    paper,
    short_given,
    short_search,
    spreadsheet,
)
from riskmill.core.brb.describe import describe, training_error
from riskmill.core.brb.found import Base
from riskmill.core.brb.layered import LayeredBase
from riskmill.core.brb.rule_base import RuleBase
from riskmill.core.brb.settings import PAPER_ONLY, Settings
from riskmill.core.brb.short import sheet
from riskmill.core.brb.short.base import ShortBase
from riskmill.core.data.targets import Grades, Number, Target, own_names
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError, unknown
from riskmill.core.methods import Example, Fit, Method, Variant
from riskmill.core.methods.contract import Named
from riskmill.core.plans import Plan, Round, within
from riskmill.core.result.messages import counted, listing, say
from riskmill.core.tables.values import number_in

MOST_INDICATORS, MOST_GRADES = 120, 20


def _search(training: Training, settings: Settings) -> Any:
    """Return the module whose `search` and `seconds` suit the settings."""
    if _is_short(settings):
        return short_given
    if settings.rule_base is not None or settings.connective == "and":
        return expert
    if settings.searches_short and (training.grades or not settings.utilities):
        return short_search
    return paper if settings.preset == "paper" else or_search


def _is_short(settings: Settings) -> bool:
    return settings.rule_base is not None and sheet.is_short(settings.rule_base)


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
    search = _search(training, settings)
    if search in (expert, short_given):
        rules = search.starts(training, settings)[0].n_rules
        if beyond := [part for part in settings.frozen if isinstance(part, int) and not 1 <= part <= rules]:
            raise InputError(
                say("There is no rule {names} among the {rules} to freeze.", names=listing(beyond), rules=rules),
                "params.frozen",
            )
    elif search is paper:
        if any(indicator.trend for indicator in training.encoder.indicators):
            raise InputError(say("The paper's search holds no direction. Use the default preset."), "directions")
        if settings.population < len(settings.rule_counts(*training.frame.shape)):
            raise InputError(
                say("The population needs an individual for each rule count. Raise it."), "params.population"
            )


def seconds(training: Training, settings: Settings) -> float:
    """Estimate the CPU time of the search, and of scoring all rows with the base of each size."""
    return _search(training, settings).seconds(training, settings) + training.frame.size * 2e-7


def plan(training: Training, settings: Settings, seed: int) -> Plan[Fit]:
    """Find the best base of each size. Unless the search has chosen one by held-out rows, take the front's elbow."""
    found = yield from within(_search(training, settings).search(training, settings, seed), 0, 0.99)
    for base in filter(None, [*found.bases.values(), found.start]):
        concluding = base.top if isinstance(base, LayeredBase) else base
        concluding.grades = training.grades or concluding.grades
    errors: dict[int, float] = {}
    if training.target:
        # These are units because every worker repeats the code between rounds, and a table may be long.
        units = [partial(training_error, base, training) for base in found.bases.values()]
        errors = dict(
            zip(
                found.bases,
                (yield Round(units, say("Measuring"), 0.99, 1, found.preview(bool(training.grades)))),
                strict=True,
            )
        )
    variants = [
        Variant(
            front.variant_id(size),
            counted("{count} rule", "{count} rules", size),
            base,
            training.target or _own_scale(base),
            partial(describe, training, found, errors, size),
            training,
            learned=settings.train,
            given=settings.rule_base is not None,
        )
        for size, base in found.bases.items()
    ]
    if found.default is not None:
        return replace(Fit.among(variants, front.variant_id(found.default)), chose_by_validation=True)
    return Fit.among(variants, front.variant_id(front.elbow(errors) if errors else min(found.bases)))


def _own_scale(base: Base) -> Target:
    """Return what rules that were given with no target predict."""
    if not base.grades:
        return Number(name="risk")
    named = Grades(name="risk", grades=base.grades)
    # Rules for grades that count down are written in ranks, but answer in the grades' own numbers.
    if _rises(named.numbers[::-1]) and base.utilities == named.predicted_values:
        return named
    return Grades(name="risk", grades=base.grades, utilities=base.utilities)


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
    if settings.rule_base is not None and _is_short(settings):
        suits = list(map(number_in, sheet.from_cells(settings.rule_base).grades)) == values
    elif settings.rule_base is not None:
        suits = spreadsheet.grade_numbers(layered_sheet.top(settings.rule_base)) == values
    else:
        suits = len(settings.utilities or values) == len(values)
    return own_names(values) if suits else None


def _stated_utilities(settings: Settings) -> list[float] | None:
    if settings.utilities is not None or settings.rule_base is None:
        return settings.utilities
    if not _is_short(settings):
        return spreadsheet.stated_utilities(layered_sheet.top(settings.rule_base))
    utilities = sheet.from_cells(settings.rule_base).utilities
    return None if utilities == list(range(1, len(utilities) + 1)) else utilities


def _rises(values: list[float]) -> bool:
    return len(values) > 1 and bool((np.diff(values) > 0).all())


def _states_another_scale(target: Grades, settings: Settings) -> bool:
    stated = _stated_utilities(settings)
    return stated is not None and stated != target.on_scale(np.arange(1, len(target.grades) + 1)).tolist()


def settle(training: Training, settings: Settings) -> Settings:
    """Choose the rule counts by the whole table, since a fold has fewer rows and might search others."""
    if _search(training, settings) in (short_search, short_given):
        return settings
    if _search(training, settings) is expert:
        counts: Sequence[int] = [base.n_rules for base in expert.starts(training, settings)]
    else:
        counts = settings.rule_counts(*training.frame.shape)
    return settings.model_copy(update={"n_rules": (min(counts), max(counts))})


def unused(training: Training, settings: Settings) -> Iterator[str]:
    search = _search(training, settings)
    yield from ("effort",) if search is paper else PAPER_ONLY
    if settings.rule_base is None:
        yield from ("rule_base", "terms", "train", "frozen")
    else:
        yield "n_rules"
    if settings.rule_base is not None or search is short_search or training.grades or settings.utilities:
        yield "n_grades"
    if search is short_given or not settings.train:
        yield "effort"


def _columns(settings: Settings) -> list[Named] | None:
    if settings.rule_base is None:
        return None
    if not _is_short(settings):
        return layered_sheet.named_indicators(settings.rule_base)
    return [replace(each, may_be_empty=not settings.train) for each in sheet.named_indicators(settings.rule_base)]


METHOD = Method(
    name="brb",
    title=say("Belief rule base"),
    task=say("Learn readable rules"),
    about=say(
        "Finds short IF-THEN rules with degrees of belief, or starts from an expert's, and holds clear trends so "
        "that a worse reading never gets a safer answer."
    ),
    source=say("Xu et al., Acta Automatica Sinica, doi 10.16383/j.aas.c190580; Yang and Xu 2002."),
    settings=Settings,
    predictor=RuleBase,
    forms={"short": ShortBase, "layered": LayeredBase},
    check=check,
    seconds=seconds,
    plan=plan,
    example=Example(
        "Pipeline leaks",
        examples.pipeline,
        {"target": "leak_size", "params": {"effort": "quick"}},
        [{"connective": "or", "effort": 0.05}],
    ),
    needs_target=lambda settings: settings.train,
    columns=_columns,
    suits=lambda training: training.frame.shape[1] <= MOST_INDICATORS,
    name_grades=name_grades,
    learns_gaps=lambda settings: False,
    is_readable=True,
    rescale=rescale,
    settle=settle,
    unused=unused,
    selector=front.SELECTOR,
)
