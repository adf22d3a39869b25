"""The result of a `pca-ann` job."""

import numpy as np

from riskmill.core.data.training import Training
from riskmill.core.pca_ann.search import Trained
from riskmill.core.result import Chart, Result, Series, Sheet
from riskmill.core.result.messages import listing, say


def describe(training: Training, trained: Trained) -> Result:
    """Describe the components, the candidates that were compared and the training."""
    components, chosen, names = trained.components, trained.chosen, trained.predictor.features.names
    count, shares = components.count(chosen.variance), components.variances / components.variances.sum()
    numbers, varies = range(1, len(shares) + 1), np.isfinite(components.scales)
    fitted = (
        say("the logarithm of {target}", target=training.target_name)
        if trained.predictor.logarithmic
        else training.target_name
    )
    measured = (
        say("the ranks of {target}", target=training.target_name)
        if training.grades and not trained.predictor.logarithmic
        else fitted
    )
    result = Result(
        summary=[
            say(
                "A network with {units} hidden units predicts {fitted} from {count} principal components, which "
                "hold {share:.0%} of the variance of {inputs} inputs.",
                units=chosen.units,
                fitted=fitted,
                count=count,
                share=shares[:count].sum(),
                inputs=len(names),
            )
        ],
        metrics={"components": count, "hidden_units": chosen.units, "penalty": trained.networks[0]["penalty"]},
        charts=[
            Chart(
                key="variance",
                title=say("Variance held by the components"),
                x_label=say("Components"),
                y_label=say("Cumulative share"),
                series=[
                    Series(name=say("Components"), x=numbers, y=shares.cumsum()),
                    Series(name=say("Kept"), x=[count], y=[shares[:count].sum()], style="highlight"),
                ],
            ),
            Chart(
                key="training",
                title=say("Training curve"),
                x_label=say("Step"),
                y_label=say("Training error, standardised"),
                series=[
                    Series(
                        name=say("Network {number}", number=n),
                        x=range(len(each["curve"])),
                        y=each["curve"],
                        style="curve",
                    )
                    for n, each in enumerate(trained.networks, 1)
                ],
            ),
        ],
        tables=[
            Sheet(
                key="candidates",
                title=say("Accuracy by hidden size and variance cut"),
                columns={
                    "variance": say("variance"),
                    "hidden_units": say("hidden units"),
                    "penalty": say("penalty"),
                    "inner_rmse": say("inner RMSE in ranks") if training.grades else say("inner RMSE"),
                    "inner_oaa": say("inner OAA"),
                    "chosen": say("chosen"),
                },
                rows=[
                    [
                        each.variance,
                        each.units,
                        say("evidence") if each.penalty is None else each.penalty,
                        *errors,
                        say("yes") if each == chosen else "",
                    ]
                    for each, errors in trained.tried.items()
                ],
                note=say(
                    "On folds within the training rows; RMSE of {measured}. The best of them flatters.",
                    measured=measured,
                ),
            ),
            Sheet(
                key="variance",
                title=say("Variance of each component"),
                columns={
                    "component": say("component"),
                    "eigenvalue": say("eigenvalue"),
                    "share": say("share"),
                    "cumulative_share": say("cumulative share"),
                },
                rows=[list(row) for row in zip(numbers, components.variances, shares, shares.cumsum(), strict=True)],
            ),
            Sheet(
                key="loadings",
                title=say("Loadings"),
                columns={
                    "input": say("input"),
                    **{f"component_{n}": say("component {number}", number=n) for n in numbers[:count]},
                },
                rows=[[name, *axis] for name, axis in zip(names, components.axes[:, :count].tolist(), strict=True)],
                detail=True,
            ),
        ],
        history={"training_error": list(enumerate(trained.networks[0]["curve"]))[:500]},
    )
    by_size = {each.units: error for each, (error, _) in sorted(trained.tried.items(), key=lambda item: -item[1][0])}
    if len(by_size) > 1:
        line = Series(name=say("Best"), x=sorted(by_size), y=[by_size[size] for size in sorted(by_size)])
        result.charts.append(
            Chart(
                key="sizes",
                title=say("Error by hidden size"),
                x_label=say("Hidden units"),
                y_label=say("Inner RMSE"),
                series=[line],
            )
        )
    if not varies.all():
        result.notices.append(say("Left out as constant: {names}.", names=listing(np.array(names)[~varies])))
    return result
