"""The `rs-lssvm` method, as the registry sees it."""

from dataclasses import replace
from functools import partial

import numpy as np

from riskmill.core import methods, plans
from riskmill.core.data.targets import Grades
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError
from riskmill.core.methods import Fit, Method
from riskmill.core.plans import Plan
from riskmill.core.result import Result
from riskmill.core.result.messages import say
from riskmill.core.rs_lssvm import pipeline, search
from riskmill.core.rs_lssvm.describe import describe
from riskmill.core.rs_lssvm.settings import Settings
from riskmill.core.weighting.describe import add_system
from riskmill.core.weighting.settings import Grading
from riskmill.core.weighting.system import system_for

SPA_GRADE = "SPA grade"


def label(training: Training, settings: Settings) -> Training:
    """Grade the rows by set pair analysis, as the paper does when there is no target."""
    spa = methods.find("spa")
    grading = spa.settings.model_validate(settings.model_dump(include=set(Grading.model_fields)))
    graded = plans.run(spa.plan(training, grading, 0))
    ranks = graded.predictor.score(training.X).prediction
    return replace(training, y=ranks, target=Grades(name=SPA_GRADE, grades=graded.target.grades))


def check(training: Training, settings: Settings) -> None:
    given = settings.model_dump(include=set(Grading.model_fields) - {"preset"}, exclude_defaults=True)
    if given and not training.labelled_by_method:
        name = next(iter(given))
        raise InputError(
            say("'{name}' is for grading by set pair analysis. Leave out either it or the target.", name=name),
            f"params.{name}",
        )


def seconds(training: Training, settings: Settings) -> float:
    (rows, columns), landmarks = training.frame.shape, pipeline.landmark_count(training, settings)
    centres, reduces = landmarks or rows, settings.reduce != "never"
    # The exact model's reduct is validated by reducing again in each fold.
    reductions = 1 + (settings.cv if reduces and not landmarks else 0)
    reducing = reductions * (2e-5 * columns + 5e-8 * rows * columns)
    widths = len(settings.sig2s or range(search.GRID)) + settings.refine * search.GRID
    distances = min(rows, search.MOST_SEARCH_ROWS) * training.width * (1e-8 + 5e-11 * centres)
    searching = widths * ((1 + reduces) * search.width_seconds(rows, landmarks) + distances)
    fitting = rows * centres**2 * 7e-11
    scoring = rows * centres * (3e-9 + 5e-10 * training.width)
    return reducing + searching + fitting + scoring


def plan(training: Training, settings: Settings, seed: int) -> Plan[Fit]:
    trained = yield from pipeline.plan(training, settings, seed)
    assert training.target
    return Fit(trained.predictor, training.target, partial(_describe, training, settings, trained))


def _describe(training: Training, settings: Settings, trained: pipeline.Trained) -> Result:
    result = describe(training, settings, trained)
    if training.labelled_by_method:
        unlabelled = replace(training, y=np.full(len(training.y), np.nan), target=None)
        add_system(result, system_for(unlabelled, settings), settings)
    return result


METHOD = Method(
    name="rs-lssvm",
    title=say("Rough sets and LS-SVM"),
    task=say("Find the indicators that matter"),
    about=say(
        "Drops the indicators that add nothing, then fits a smooth kernel model. Its target is a column, or grades "
        "from expert scores."
    ),
    source=say(
        "Huang, Gan, Qu and Dong, on equipment-development risk by rough-set reduction and LS-SVM; "
        "An, Liu and Venkatesh 2007."
    ),
    settings=Settings,
    predictor=pipeline.Lssvm,
    check=check,
    seconds=seconds,
    plan=plan,
    example=methods.find("spa").example,
    needs_target=lambda settings: not settings.boundaries and settings.preset != "paper",
    label=label,
    takes_directions=False,
)
