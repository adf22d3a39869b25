"""The `spa` method, as the registry sees it."""

from functools import partial

from riskmill.core.data.targets import Grades, numerals, own_names
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError
from riskmill.core.methods import Example, Fit, Method
from riskmill.core.plans import Plan
from riskmill.core.result.messages import say
from riskmill.core.spa import examples
from riskmill.core.spa.describe import describe
from riskmill.core.spa.grader import Grader
from riskmill.core.spa.settings import Settings
from riskmill.core.weighting.settings import PAPER_BOUNDARIES
from riskmill.core.weighting.system import System, system_for


def _grader(training: Training, system: System, settings: Settings) -> Grader:
    """Build the grader, refusing a score of the table that it would not take."""
    grader = Grader(
        indicators=system.indicators,
        boundaries=system.boundaries,
        weights=system.weights,
        grades=system.grades,
        rule=settings.rule,
        confidence=settings.confidence,
        ties=settings.ties,
        clip=settings.clip or system.relative,
    )
    for frame in (training.frame, training.to_score):
        if frame is not None and not grader.clip:
            grader.check_rows(training.encoder.encode(frame), frame.index)
    return grader


def check(training: Training, settings: Settings) -> None:
    system = system_for(training, settings, settings.n_grades)
    grades = len(_grader(training, system, settings).grades)
    if training.target and not set(training.y) <= set(range(1, grades + 1)):
        raise InputError(
            say(
                "spa needs no target. One is only compared with its grades, so it must hold grades or 1 to {count}.",
                count=grades,
            ),
            "target",
        )


def name_grades(values: list[float], settings: Settings) -> dict[float, str] | None:
    """Take 1, 2, 3 and so on for the scale's own grades, also where the table lacks some."""
    boundaries = next(iter(settings.boundaries.values()), PAPER_BOUNDARIES if settings.preset == "paper" else None)
    if boundaries is None:
        return own_names(values)
    count = len(boundaries) - 1
    if not set(values) <= set(range(1, count + 1)):
        return own_names(values) if len(values) == count else None
    names = settings.grade_names or numerals(count)
    return dict(enumerate(names, 1))


def plan(training: Training, settings: Settings, seed: int) -> Plan[Fit]:
    """There is nothing to search, so the plan has no rounds."""
    yield from ()
    system = system_for(training, settings, settings.n_grades)
    grader = _grader(training, system, settings)
    given = training.target
    target = given if isinstance(given, Grades) else Grades(name=training.target_name, grades=system.grades)
    return Fit(grader, target, partial(describe, training, grader, target, system, settings), learned=False)


METHOD = Method(
    name="spa",
    title=say("Set pair analysis"),
    task=say("Grade projects from expert scores"),
    about=say(
        "Scores, boundaries and weights give each row a grade, with no training data. Weights may come from "
        "pairwise judgements (AHP)."
    ),
    source=say("Huang, Gan, Qu and Dong, on equipment-development risk by rough-set reduction and LS-SVM; Saaty 1980."),
    settings=Settings,
    predictor=Grader,
    check=check,
    seconds=lambda training, settings: training.frame.shape[1] * 2e-4 + training.frame.size * 2e-7,
    plan=plan,
    example=Example(say("Equipment development"), examples.equipment, examples.JOB),
    needs_target=lambda settings: False,
    name_grades=name_grades,
    learns_gaps=lambda settings: False,
    takes_categories=False,
    takes_votes=True,
    suits=lambda training: False,
)
