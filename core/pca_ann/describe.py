"""The result of a `pca-ann` job."""

import numpy as np

from riskmill.core.data.training import Training
from riskmill.core.pca_ann.search import Trained
from riskmill.core.result import Chart, Result, Series, Sheet
from riskmill.core.result.messages import listing


def describe(training: Training, trained: Trained) -> Result:
    """Describe the components, the candidates that were compared and the training."""
    components, chosen, names = trained.components, trained.chosen, trained.predictor.features.names
    count, shares = components.count(chosen.variance), components.variances / components.variances.sum()
    numbers, varies = range(1, len(shares) + 1), np.isfinite(components.scales)
    fitted = f"the logarithm of {training.target_name}" if trained.predictor.logarithmic else training.target_name
    result = Result(
        summary=[
            f"A network with {chosen.units} hidden units predicts {fitted} from {count} principal components, which "
            f"hold {shares[:count].sum():.0%} of the variance of {len(names)} inputs."
        ],
        metrics={"components": count, "hidden_units": chosen.units, "penalty": trained.networks[0]["penalty"]},
        charts=[
            Chart(
                key="variance",
                title="Variance held by the components",
                x_label="Components",
                y_label="Cumulative share",
                series=[
                    Series(name="Components", x=numbers, y=shares.cumsum()),
                    Series(name="Kept", x=[count], y=[shares[:count].sum()], style="highlight"),
                ],
            ),
            Chart(
                key="training",
                title="Training curve",
                x_label="Step",
                y_label="Training error, standardised",
                series=[
                    Series(name=f"Network {n}", x=range(len(each["curve"])), y=each["curve"], style="curve")
                    for n, each in enumerate(trained.networks, 1)
                ],
            ),
        ],
        tables=[
            Sheet(
                key="candidates",
                title="Accuracy by hidden size and variance cut",
                columns=["variance", "hidden units", "penalty", "inner RMSE", "inner OAA", "chosen"],
                rows=[
                    [
                        each.variance,
                        each.units,
                        "evidence" if each.penalty is None else each.penalty,
                        *errors,
                        "yes" * (each == chosen),
                    ]
                    for each, errors in trained.tried.items()
                ],
                note=f"On folds within the training rows; RMSE of {fitted}. The best of them flatters.",
            ),
            Sheet(
                key="variance",
                title="Variance of each component",
                columns=["component", "eigenvalue", "share", "cumulative share"],
                rows=[list(row) for row in zip(numbers, components.variances, shares, shares.cumsum(), strict=True)],
            ),
            Sheet(
                key="loadings",
                title="Loadings",
                columns=["input", *(f"component {number}" for number in numbers[:count])],
                rows=[[name, *axis] for name, axis in zip(names, components.axes[:, :count].tolist(), strict=True)],
                detail=True,
            ),
        ],
        history={"training_error": list(enumerate(trained.networks[0]["curve"]))[:500]},
    )
    by_size = {each.units: error for each, (error, _) in sorted(trained.tried.items(), key=lambda item: -item[1][0])}
    if len(by_size) > 1:
        line = Series(name="Best", x=sorted(by_size), y=[by_size[size] for size in sorted(by_size)])
        result.charts.append(
            Chart(
                key="sizes", title="Error by hidden size", x_label="Hidden units", y_label="Inner RMSE", series=[line]
            )
        )
    if not varies.all():
        result.notices.append(f"Left out as constant: {listing(np.array(names)[~varies])}.")
    return result
