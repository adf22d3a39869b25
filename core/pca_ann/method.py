"""The `pca-ann` method, as the registry sees it."""

from functools import partial

from riskmill.core.data.training import Training
from riskmill.core.errors import InputError
from riskmill.core.methods import Example, Fit, Method
from riskmill.core.pca_ann import examples, search
from riskmill.core.pca_ann.components import MOST_COMPONENTS
from riskmill.core.pca_ann.describe import describe
from riskmill.core.pca_ann.settings import Settings
from riskmill.core.plans import Plan
from riskmill.core.result.messages import say


def check(training: Training, settings: Settings) -> None:
    if settings.log_target and training.y.min() <= 0:
        raise InputError(
            say("'{target_name}' is not always positive, so it has no logarithm.", target_name=training.target_name),
            "params.log_target",
        )


def seconds(training: Training, settings: Settings) -> float:
    rows, width = min(len(training.y), search.FINAL_ROWS), training.width
    inputs = min(width, rows, MOST_COMPONENTS)
    components = rows * width * (1e-7 + 1e-9 * min(rows, width))
    # Each step solves for the weights of three hidden units or, if they are fewer, for the rows.
    networks = 0.015 + rows * inputs * (1.5e-6 + 1e-8 * min(3 * inputs, rows))
    searched = settings.preset == "paper" or settings.effort == "thorough" or len(settings.hidden or ()) > 1
    return (components + networks) * (30 if searched else 1)


def plan(training: Training, settings: Settings, seed: int) -> Plan[Fit]:
    trained = yield from search.plan(training, settings, seed)
    assert training.target
    return Fit(trained.predictor, training.target, partial(describe, training, trained))


METHOD = Method(
    name="pca-ann",
    title=say("PCA and neural network"),
    task=say("Predict a cost or mark-up"),
    about=say("Condenses many related indicators into principal components, and fits a small neural network to them."),
    source=say(
        "A published model of bid mark-up by principal components and a back-propagation network; the penalty "
        "after MacKay 1992."
    ),
    settings=Settings,
    predictor=search.Ensemble,
    check=check,
    seconds=seconds,
    plan=plan,
    example=Example("Bid mark-ups", examples.bids, examples.JOB),
    takes_directions=False,
)
