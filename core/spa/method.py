"""The `spa` method, as the registry sees it."""

from functools import partial

from riskmill.core.data.targets import Grades
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError
from riskmill.core.methods import Example, Fit, Method
from riskmill.core.plans import Plan
from riskmill.core.spa import examples
from riskmill.core.spa.describe import describe
from riskmill.core.spa.grader import Grader
from riskmill.core.spa.scheme import scheme_for
from riskmill.core.spa.settings import Settings


def check(training: Training, settings: Settings) -> None:
    grades = len(scheme_for(training, settings, settings.n_grades).grader.grades)
    if training.target and not set(training.y) <= set(range(1, grades + 1)):
        raise InputError(
            f"spa needs no target. One is only compared with its grades, so it must hold grades or 1 to {grades}.",
            "target",
        )


def plan(training: Training, settings: Settings, seed: int) -> Plan[Fit]:
    """There is nothing to search, so the plan has no rounds."""
    yield from ()
    scheme = scheme_for(training, settings, settings.n_grades)
    target = Grades(name=training.target_name, grades=scheme.grader.grades)
    return Fit(scheme.grader, target, partial(describe, training, scheme, settings), learned=False)


METHOD = Method(
    name="spa",
    title="Set pair analysis",
    task="Grade projects from expert scores",
    about="Scores, boundaries and weights give each row a grade, with no training data. Weights may come from "
    "pairwise judgements (AHP).",
    source="Huang, Gan, Qu and Dong, on equipment-development risk by rough-set reduction and LS-SVM; Saaty 1980.",
    settings=Settings,
    predictor=Grader,
    check=check,
    seconds=lambda training, settings: training.frame.shape[1] * 2e-4 + training.frame.size * 2e-7,
    plan=plan,
    example=Example("Equipment development", examples.equipment, examples.JOB),
    needs_target=lambda settings: False,
    suits=lambda training: False,
)
