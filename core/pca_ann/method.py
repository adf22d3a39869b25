"""The `pca-ann` method, as the registry sees it."""

from functools import partial

from riskmill.core.encoding import Training
from riskmill.core.errors import InputError
from riskmill.core.methods import Example, Fit, Method
from riskmill.core.pca_ann import examples, search
from riskmill.core.pca_ann.components import MOST_COMPONENTS
from riskmill.core.pca_ann.describe import describe
from riskmill.core.pca_ann.settings import Settings
from riskmill.core.plans import Plan


def check(training: Training, settings: Settings) -> None:
    if settings.log_target and training.y.min() <= 0:
        raise InputError(
            f"'{training.target_name}' is not always positive, so it has no logarithm.", "params.log_target"
        )


def seconds(training: Training, settings: Settings) -> float:
    rows, inputs = min(len(training.y), search.FINAL_ROWS), min(training.frame.shape[1], MOST_COMPONENTS)
    searched = settings.preset == "paper" or settings.effort == "thorough" or len(settings.hidden or ()) > 1
    return (0.04 + rows * inputs * (3e-6 + 1e-7 * inputs)) * (30 if searched else 1)


def plan(training: Training, settings: Settings, seed: int) -> Plan[Fit]:
    trained = yield from search.plan(training, settings, seed)
    assert training.target
    return Fit(trained.predictor, training.target, partial(describe, training, trained))


METHOD = Method(
    name="pca-ann",
    title="PCA and neural network",
    task="Predict a cost or mark-up",
    about="Condenses many related indicators into principal components, and fits a small neural network to them.",
    source="A published model of bid mark-up by principal components and a back-propagation network; "
    "the penalty after MacKay 1992.",
    settings=Settings,
    predictor=search.Ensemble,
    check=check,
    seconds=seconds,
    plan=plan,
    example=Example("Bid mark-ups", examples.bids, examples.JOB),
    takes_directions=False,
)
