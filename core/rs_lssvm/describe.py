"""The result of an `rs-lssvm` job."""

import numpy as np

from riskmill.core.data.training import Training
from riskmill.core.result import Result, Sheet
from riskmill.core.result.messages import listing
from riskmill.core.rs_lssvm.pipeline import Trained, landmark_count
from riskmill.core.rs_lssvm.search import MOST_EXACT_ROWS, MOST_SEARCH_ROWS
from riskmill.core.rs_lssvm.settings import Settings


def describe(training: Training, settings: Settings, trained: Trained) -> Result:
    """Describe the reduction, both searches and the choice between them."""
    names, reduct, best = list(training.frame), trained.reduct, trained.tuned[trained.chosen]
    kept = [names[column] for column in reduct.kept]
    used = len(kept) if trained.chosen == "reduced" else len(names)
    result = Result(
        summary=[
            f"An LS-SVM on {used} of the {len(names)} indicators predicts {training.target_name} "
            f"(C = {best.C:.4g}, sig2 = {best.sig2:.4g}).",
            _verdict(trained, kept, len(names)),
        ],
        metrics={
            "C": best.C,
            "sig2": best.sig2,
            "n_indicators": used,
            "reduct_size": len(kept),
            "core_size": len(reduct.core),
        },
        charts=[
            tuned.chart(f"surface_{name}", f"Error surface, {name} LS-SVM") for name, tuned in trained.tuned.items()
        ],
        tables=[
            Sheet(
                key="models",
                title="Plain and reduced LS-SVM",
                columns=["model", "indicators", "C", "sig2", "search RMSE", "validated RMSE", "used"],
                rows=[
                    [
                        name,
                        len(kept if name == "reduced" else names),
                        t.C,
                        t.sig2,
                        t.error**0.5,
                        trained.errors[name] ** 0.5,
                        "yes" if name == trained.chosen else "",
                    ]
                    for name, t in trained.tuned.items()
                ],
                note="Validation repeats the reduction in each fold. Both errors flatter, as they chose C and sig2.",
            ),
            _reduction(names, trained, len(training.y)),
            Sheet(
                key="grid",
                title="Every grid point",
                columns=["model", "grid", "C", "sig2", "RMSE"],
                rows=[
                    [name, stage, grid.Cs[c], grid.sig2s[s], error**0.5]
                    for name, tuned in trained.tuned.items()
                    for stage, grid in zip(("coarse", "fine"), tuned.grids, strict=False)
                    for (s, c), error in np.ndenumerate(grid.errors)
                ],
                detail=True,
            ),
        ],
    )
    if best.on_edge:
        result.notices.append("The best point is on the edge of the grid. A wider grid might do a little better.")
    if count := landmark_count(training, settings):
        sampled = f", and the search used {MOST_SEARCH_ROWS:,} of them" * (len(training.y) > MOST_SEARCH_ROWS)
        result.notices.append(
            f"Above {MOST_EXACT_ROWS:,} rows an approximate Nystrom model on {count} landmarks is used{sampled}."
        )
    indicators = [training.encoder.indicators[column] for column in reduct.kept]
    if many := [each.name for each in indicators if len(each.categories or ()) > max(10, len(training.y) / 3)]:
        result.notices.append(f"{listing(many)} has so many values that it separates rows by chance. Make it a label.")
    return result


def _verdict(trained: Trained, kept: list[str], indicators: int) -> str:
    if not kept:
        return "The reduct is empty: after discretising, no indicator tells the targets apart. All were used."
    if len(kept) == indicators:
        return "No indicator could be dropped."
    if trained.chosen == "reduced":
        return f"It uses the reduct {listing(kept)}."
    why = ": it made the validated error worse" if "reduced" in trained.tuned else ""
    return f"The reduct {listing(kept)} was not used{why}."


def _reduction(names: list[str], trained: Trained, rows: int) -> Sheet:
    reduct = trained.reduct
    roles = {column: f"added in step {step}" for step, (column, _) in enumerate(reduct.steps, 1)}
    roles = {column: role + ", then pruned" * (column not in reduct.kept) for column, role in roles.items()}
    roles |= dict.fromkeys(reduct.core, "core")
    return Sheet(
        key="reduction",
        title="Core, reduct and each step's frequencies",
        columns=["indicator", "in the reduct", *(f"step {step}" for step in range(1, len(reduct.steps) + 1))],
        rows=[
            [name, roles.get(column, ""), *(counts[column] for _, counts in reduct.steps)]
            for column, name in enumerate(names)
        ],
        note="A frequency counts the pairs of rows, still to be told apart, on which the indicator differs. "
        f"{reduct.consistent:,} of {rows:,} rows are in the positive region.",
    )
