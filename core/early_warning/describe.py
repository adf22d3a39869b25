"""The result of an `early-warning` job."""

from dataclasses import dataclass

import numpy as np

from riskmill.core.data.training import Training
from riskmill.core.early_warning.levels import Levels
from riskmill.core.early_warning.selection import classes_of
from riskmill.core.result import Chart, Result, Series, Sheet
from riskmill.core.result.messages import listing


@dataclass(frozen=True)
class Found:
    """The model, and what led to it. `signs` orient its features so that higher is riskier."""

    model: Levels
    signs: np.ndarray
    scores: np.ndarray | None
    path: np.ndarray
    silhouettes: dict[int, float]


def describe(training: Training, found: Found) -> Result:
    """Describe the chosen indicators, each level, the annealing and the agreement with any target."""
    model, features, names = found.model, found.model.features, list(training.frame)
    centres, level = np.array(model.centres), model.score(training.X).columns["level"] - 1
    counts, used = np.bincount(level, minlength=len(centres)), set(features.sources)
    profile = centres * found.signs
    temperatures, distinct, distortions = found.path.T
    result = Result(
        summary=[
            f"The rows fall into {len(centres)} warning levels on {listing((names[i] for i in sorted(used)), 6)}; "
            f"{counts[-1]:,} of {len(level):,} are at the highest."
        ],
        metrics={"levels": len(centres), "n_indicators": len(used), "temperature": model.temperature},
        charts=[
            Chart(
                key="profiles",
                title="Each level's profile",
                x_label="",
                y_label="Deviations towards risk",
                x_names=features.names[:30],
                series=[
                    Series(name=f"Level {n}", x=range(len(row)), y=row, style="curve")
                    for n, row in enumerate(profile[:, :30], 1)
                ],
            ),
            Chart(
                key="annealing",
                title="The annealing path",
                x_label="Temperature",
                y_label="Expected distortion a row",
                logarithmic=bool(distortions.min() > 0),
                series=[Series(name="Stages", x=temperatures, y=distortions)],
            ),
        ],
        tables=[
            Sheet(
                key="levels",
                title="The centre of each level, the safest first",
                columns=["level", "rows", *features.names],
                rows=[
                    [n + 1, counts[n], *centre] for n, centre in enumerate(centres * features.scales + features.means)
                ],
                note=f"Memberships are taken at temperature {model.temperature:.3g}.",
            ),
            Sheet(
                key="annealing",
                title="The annealing path",
                columns=["temperature", "distinct centres", "expected distortion"],
                rows=found.path.tolist(),
                detail=True,
            ),
        ],
        history={"distortion": list(enumerate(distortions)), "centres": list(enumerate(distinct))},
    )
    if len(found.silhouettes) > 1:
        rows = [list(pair) for pair in found.silhouettes.items()]
        result.tables.append(Sheet(key="counts", title="How many levels", columns=["levels", "silhouette"], rows=rows))
    if mixed := [
        name for name, falls in zip(features.names, (np.diff(profile, axis=0) < -0.1).any(axis=0), strict=True) if falls
    ]:
        result.notices.append(f"A higher level is not riskier than the one below on {listing(mixed, 6)}.")
    if found.scores is not None:
        result.charts.insert(
            0, Chart.bars("scores", "Discriminant entropy of each indicator", "Score", names, found.scores)
        )
        chosen = [
            [name, score, "yes" * (i in used)] for i, (name, score) in enumerate(zip(names, found.scores, strict=True))
        ]
        result.tables.append(
            Sheet(key="scores", title="Indicators' scores", columns=["indicator", "score", "used"], rows=chosen)
        )
        _add_agreement(result, training, level, len(centres))
    return result


def _add_agreement(result: Result, training: Training, level: np.ndarray, levels: int) -> None:
    classes = classes_of(training.y)
    table = np.bincount(classes * levels + level, minlength=(classes.max() + 1) * levels).reshape(-1, levels)
    both, by_class, by_level, everyone = (
        (n * (n - 1.0)).sum() for n in (table, table.sum(1), table.sum(0), table.sum())
    )
    chance = by_class * by_level / everyone
    result.metrics["adjusted_rand_index"] = (both - chance) / ((by_class + by_level) / 2 - chance or 1)

    def name(values: np.ndarray) -> str:
        if training.grades and values.min() == values.max():
            return training.grades[int(values[0]) - 1]
        return " to ".join(dict.fromkeys(f"{end:.5g}" for end in (values.min(), values.max())))

    result.tables.append(
        Sheet(
            key="agreement",
            title=f"Levels against {training.target_name}, on the training rows",
            columns=[training.target_name, *(f"level {number}" for number in range(1, levels + 1))],
            rows=[[name(training.y[classes == each]), *row] for each, row in enumerate(table.tolist())],
            note=f"Adjusted Rand index {result.metrics['adjusted_rand_index']:.3f}: 1 is full agreement, 0 is chance.",
        )
    )
