"""The result of an `rs-lssvm` job that searched a width for each indicator."""

from collections.abc import Iterator

import numpy as np

from riskmill.core.data.training import Training
from riskmill.core.result import Chart, Result, Sheet
from riskmill.core.result.messages import listing, say
from riskmill.core.rs_lssvm import describe_reduct
from riskmill.core.rs_lssvm.pipeline import error_measure
from riskmill.core.rs_lssvm.reduct import Reduct
from riskmill.core.rs_lssvm.widths import FOLDS, MODELS, MOST_CLIMBED_ROWS, MOST_ROWS, Found

_NAMED = 3


def describe_widths(training: Training, reduct: Reduct, found: Found) -> Result:
    """Describe which indicators matter, the reduction, and the choice among the models."""
    names, best = list(training.frame), found.candidates[found.chosen]
    own = found.candidates["widths"] if found.chosen == "plain" else best
    kept, searched = [names[column] for column in reduct.kept], [names[column] for column in own.columns]
    shares = own.scales.stretches**2 / (own.scales.stretches**2).sum()
    order = np.argsort(-shares, kind="stable")
    fit = say(
        "An LS-SVM on {used} of the {count} indicators predicts {target}.",
        used=len(best.columns),
        count=len(names),
        target=training.target_name,
    )
    widths = Sheet(
        key="widths",
        title=say("Which indicators matter"),
        columns={"indicator": say("indicator"), "width": say("width"), "share": say("share of the distance")},
        rows=[[searched[each], 1 / own.scales.stretches[each], shares[each]] for each in order],
        note=say(
            "A width is in about standard deviations. The narrower it is, the faster the prediction can change with "
            "the indicator. Indicators that move together may stand in for each other."
        ),
    )
    leading = [searched[each] for each in order[:_NAMED] if shares[each] >= shares.max() / 10]
    return Result(
        summary=[
            fit,
            _verdict(found, leading),
            describe_reduct.verdict(kept, len(names), best.columns == reduct.kept, found.candidates),
        ],
        notices=[*_notices(len(training.y), len(found.predictor.centres)), *describe_reduct.notices(training, reduct)],
        metrics={
            "C": best.scales.C,
            "sig2": best.scales.sig2,
            "n_indicators": len(best.columns),
            "reduct_size": len(kept),
            "core_size": len(reduct.core),
        },
        charts=[Chart.bars("widths", widths.title, say("Share of the distance"), searched, shares)],
        tables=[widths, _models(found, error_measure(training)), describe_reduct.sheet(names, reduct, len(training.y))],
    )


def _verdict(found: Found, leading: list[str]) -> str:
    if found.chosen != "plain":
        return say("Each has its own width. By those, what matters most is {names}.", names=listing(leading))
    return say("They share one width: a width for each, as listed below, did worse in validation.")


def _notices(rows: int, landmarks: int) -> Iterator[str]:
    if rows > MOST_ROWS:
        yield say(
            "An approximate Nystrom model on {landmarks:,} landmarks was fitted to {fitted:,} of the rows.",
            landmarks=landmarks,
            fitted=MOST_ROWS,
        )
    elif rows > landmarks:
        yield say("An approximate Nystrom model on {landmarks:,} landmarks is used.", landmarks=landmarks)


def _models(found: Found, measure: str) -> Sheet:
    return Sheet(
        key="models",
        title=say("The models that were tried"),
        columns={
            "model": say("model"),
            "indicators": say("indicators"),
            "C": "C",
            "sig2": "sig2",
            "validated_rmse": say("validated {measure}", measure=measure),
            "used": say("used"),
        },
        rows=[
            [
                MODELS[name],
                len(each.columns),
                each.scales.C,
                each.scales.sig2,
                each.losses.mean() ** 0.5 * found.unit,
                say("yes") if name == found.chosen else "",
            ]
            for name, each in found.candidates.items()
        ],
        note=say(
            "The errors are from {folds} folds, each searched and fitted anew on at most {rows} rows. "
            "They compare the models, and are not the final one's.",
            folds=FOLDS,
            rows=MOST_CLIMBED_ROWS,
        ),
    )
