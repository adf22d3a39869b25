"""The result of an `rs-lssvm` job that searched the grid."""

from collections.abc import Iterator, Mapping

import numpy as np

from riskmill.core.data.training import Training
from riskmill.core.result import Result, Sheet
from riskmill.core.result.messages import say
from riskmill.core.rs_lssvm import describe_reduct
from riskmill.core.rs_lssvm.pipeline import Trained, error_measure, landmark_count
from riskmill.core.rs_lssvm.reduct import Reduct
from riskmill.core.rs_lssvm.search import MOST_EXACT_ROWS, MOST_SEARCH_ROWS
from riskmill.core.rs_lssvm.settings import Settings

_MODELS = {"plain": say("plain"), "reduced": say("reduced")}
_SURFACES = {"plain": say("Error surface, plain LS-SVM"), "reduced": say("Error surface, reduced LS-SVM")}


def describe_grid(training: Training, settings: Settings, reduct: Reduct, trained: Trained) -> Result:
    """Describe the reduction, both searches and the choice between them."""
    names, best = list(training.frame), trained.tuned[trained.chosen]
    kept = [names[column] for column in reduct.kept]
    sizes = {"plain": len(names), "reduced": len(kept)}
    measure = error_measure(training)
    fit = say(
        "An LS-SVM on {used} of the {count} indicators predicts {target} (C = {C:.4g}, sig2 = {sig2:.4g}).",
        used=sizes[trained.chosen],
        count=len(names),
        target=training.target_name,
        C=best.C,
        sig2=best.sig2,
    )
    return Result(
        summary=[fit, describe_reduct.verdict(kept, len(names), trained.chosen == "reduced", trained.tuned)],
        notices=[*_notices(training, settings, trained), *describe_reduct.notices(training, reduct)],
        metrics={
            "C": best.C,
            "sig2": best.sig2,
            "n_indicators": sizes[trained.chosen],
            "reduct_size": len(kept),
            "core_size": len(reduct.core),
        },
        charts=[tuned.chart(measure, f"surface_{name}", _SURFACES[name]) for name, tuned in trained.tuned.items()],
        tables=[
            _models(trained, sizes, measure),
            describe_reduct.sheet(names, reduct, len(training.y)),
            _grid(trained, measure),
        ],
    )


def _notices(training: Training, settings: Settings, trained: Trained) -> Iterator[str]:
    if trained.tuned[trained.chosen].on_edge:
        yield say("The best point is on the edge of the grid. A wider grid might do a little better.")
    landmarks = landmark_count(training, settings)
    if landmarks and len(training.y) > MOST_SEARCH_ROWS:
        yield say(
            "Above {most:,} rows an approximate Nystrom model on {landmarks} landmarks is used, "
            "and the search used {searched:,} of the rows.",
            most=MOST_EXACT_ROWS,
            landmarks=landmarks,
            searched=MOST_SEARCH_ROWS,
        )
    elif landmarks:
        yield say(
            "Above {most:,} rows an approximate Nystrom model on {landmarks} landmarks is used.",
            most=MOST_EXACT_ROWS,
            landmarks=landmarks,
        )


def _models(trained: Trained, sizes: Mapping[str, int], measure: str) -> Sheet:
    return Sheet(
        key="models",
        title=say("Plain and reduced LS-SVM"),
        columns={
            "model": say("model"),
            "indicators": say("indicators"),
            "C": "C",
            "sig2": "sig2",
            "search_rmse": say("search {measure}", measure=measure),
            "validated_rmse": say("validated {measure}", measure=measure),
            "used": say("used"),
        },
        rows=[
            [
                _MODELS[name],
                sizes[name],
                tuned.C,
                tuned.sig2,
                tuned.error**0.5,
                trained.errors[name] ** 0.5,
                say("yes") if name == trained.chosen else "",
            ]
            for name, tuned in trained.tuned.items()
        ],
        note=say("Validation repeats the reduction in each fold. Both errors flatter, as they chose C and sig2."),
    )


def _grid(trained: Trained, measure: str) -> Sheet:
    return Sheet(
        key="grid",
        title=say("Every grid point"),
        columns={"model": say("model"), "grid": say("grid"), "C": "C", "sig2": "sig2", "rmse": measure},
        rows=[
            [_MODELS[name], stage, grid.Cs[c], grid.sig2s[s], error**0.5]
            for name, tuned in trained.tuned.items()
            for stage, grid in zip((say("coarse"), say("fine")), tuned.grids, strict=False)
            for (s, c), error in np.ndenumerate(grid.errors)
        ],
        detail=True,
    )
