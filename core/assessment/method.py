"""What makes an assessor a method."""

from collections.abc import Callable
from functools import partial
from typing import Any

from riskmill.core.assessment.assessor import Assessor
from riskmill.core.assessment.describe import describe
from riskmill.core.assessment.index import ByIndex
from riskmill.core.assessment.settings import Settings
from riskmill.core.data.targets import Grades, numerals, own_names
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError
from riskmill.core.methods import Fit, Method
from riskmill.core.plans import Plan
from riskmill.core.result.messages import say
from riskmill.core.weighting.system import System, system_for

OwnFields = Callable[[Training, System, Any], dict[str, Any]]


def assessing(predictor: type[Assessor], own_fields: OwnFields | None = None, **about: Any) -> Method[Any]:
    """Make a method of a predictor. `own_fields` gives those of its fields that the indicator system does not."""

    def build(training: Training, settings: Settings) -> tuple[Assessor, System]:
        system = system_for(training, settings, settings.n_grades)
        assessor = predictor(
            indicators=system.indicators,
            boundaries=system.scales,
            weights=system.weights.values,
            grades=system.grades,
            paths=system.paths if any(system.paths) else [],
            votes=bool(training.votes),
            clip=settings.clip or system.relative,
            weight_doubt=settings.weight_doubt,
            **settings.deciding,
            **(own_fields(training, system, settings) if own_fields else {}),
        )
        for frame in (training.frame, training.to_score):
            if frame is not None and not assessor.clip:
                assessor.check_rows(training.encoder.encode(frame), frame.index)
        return assessor, system

    def check(training: Training, settings: Settings) -> None:
        grades = len(training.once(build, settings)[0].grades)
        if training.target and issubclass(predictor, ByIndex):
            raise InputError(say("{method} takes no target. Make it a label.", method=about["name"]), "target")
        if training.target and not (training.grades and len(training.grades) == grades):
            fault = say(
                "{method} needs no target. One is only compared with its grades, "
                "so it must hold grades or 1 to {count}.",
                method=about["name"],
                count=grades,
            )
            raise InputError(fault, "target")

    def plan(training: Training, settings: Settings, seed: int) -> Plan[Fit]:
        """There is nothing to search, so the plan has no rounds."""
        yield from ()
        assessor, system = training.once(build, settings)
        target = _target(training, assessor)
        return Fit(assessor, target, partial(describe, training, assessor, target, system, settings), learned=False)

    return Method(
        predictor=predictor,
        check=check,
        seconds=lambda training, settings: training.frame.shape[1] * 2e-4 + training.frame.size * 2e-7,
        plan=plan,
        needs_target=lambda settings: False,
        name_grades=_name_grades,
        learns_gaps=lambda settings: False,
        takes_categories=False,
        takes_votes=True,
        **about,
    )


def _target(training: Training, assessor: Assessor) -> Grades:
    if isinstance(training.target, Grades):
        return training.target
    utilities = assessor.typical_indices if isinstance(assessor, ByIndex) and assessor.rule == "index" else None
    return Grades(name=training.target_name, grades=assessor.grades, utilities=utilities)


def _name_grades(values: list[float], settings: Settings) -> dict[float, str] | None:
    """Take 1, 2, 3 and so on for the scale's own grades, also where the table lacks some."""
    typed = next(iter(settings.typed_boundaries.values()), [])
    own = settings.sheet.grades if settings.sheet else []
    count = len(own) or len(typed[1:])
    if not count:
        return own_names(values)
    if not set(values) <= set(range(1, count + 1)):
        return own_names(values) if len(values) == count else None
    return dict(enumerate(settings.grade_names or own or numerals(count), 1))
