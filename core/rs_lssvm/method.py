"""The `rs-lssvm` method, as the registry sees it."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial

import numpy as np

from riskmill.core import methods, plans
from riskmill.core.data.targets import Grades
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError
from riskmill.core.methods import Fit, Method
from riskmill.core.plans import Plan, Round, within
from riskmill.core.result import Result
from riskmill.core.result.messages import say
from riskmill.core.rs_lssvm import pipeline, widths
from riskmill.core.rs_lssvm.describe_grid import describe_grid
from riskmill.core.rs_lssvm.describe_widths import describe_widths
from riskmill.core.rs_lssvm.model import Lssvm
from riskmill.core.rs_lssvm.reduct import Reduct
from riskmill.core.rs_lssvm.settings import GridSettings, Settings
from riskmill.core.weighting.describe import add_system
from riskmill.core.weighting.settings import Grading
from riskmill.core.weighting.system import system_for
from riskmill.core.weighting.unused import unused_in_system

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


def unused(training: Training, settings: Settings) -> Iterator[str]:
    if training.labelled_by_method:
        yield from unused_in_system(training, settings)
    else:
        yield from Grading.model_fields.keys() - {"preset"}
    if not settings.on_grid:
        yield from (*GridSettings.model_fields, "cv")
    elif pipeline.landmark_count(training, settings) is None:
        yield "landmarks"
    if settings.discretise == "mdlp" and training.grades:
        yield "bins"


def seconds(training: Training, settings: Settings) -> float:
    rows, columns = training.frame.shape
    # The reduct is validated by reducing again in each fold.
    if settings.on_grid:
        repeats: float = 0 if settings.reduce == "never" or pipeline.landmark_count(training, settings) else settings.cv
    else:
        repeats = widths.FOLDS * min(1, widths.MOST_ROWS / rows) if settings.reduce == "auto" else 0
    reducing = (1 + repeats) * (2e-5 * columns + 5e-8 * rows * columns)
    return reducing + (pipeline.seconds if settings.on_grid else widths.seconds)(training, settings)


def plan(training: Training, settings: Settings, seed: int) -> Plan[Fit]:
    (fields,) = yield Round([lambda: asdict(pipeline.reduct_of(training, settings))], say("Reducing"), end=0.02)
    reduct = Reduct(**fields)
    assert training.target
    if settings.on_grid:
        trained = yield from within(pipeline.plan(training, settings, reduct, seed), 0.02, 1)
        predictor, describe = trained.predictor, partial(describe_grid, training, settings, reduct, trained)
    else:
        found = yield from within(widths.plan(training, settings, reduct, seed), 0.02, 1)
        predictor, describe = found.predictor, partial(describe_widths, training, reduct, found)
    return Fit(predictor, training.target, lambda: _with_system(describe(), training, settings))


def _with_system(result: Result, training: Training, settings: Settings) -> Result:
    if training.labelled_by_method:
        unlabelled = replace(training, y=np.full(len(training.y), np.nan), target=None)
        add_system(result, system_for(unlabelled, settings), unlabelled, settings)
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
    predictor=Lssvm,
    check=check,
    seconds=seconds,
    plan=plan,
    example=methods.find("spa").example,
    needs_target=lambda settings: not settings.has_boundaries,
    label=label,
    unused=unused,
    takes_directions=False,
)
