"""The result of an `early-warning` job."""

from dataclasses import dataclass

import numpy as np

from riskmill.core.data.training import Training
from riskmill.core.early_warning.levels import Levels
from riskmill.core.early_warning.selection import classes_of
from riskmill.core.numerics.magnitudes import in_digits
from riskmill.core.result import Chart, Result, Series, Sheet
from riskmill.core.result.messages import joined, listing, say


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
    X = training.X
    level = model.score(X).columns["level"] - 1
    counts, used = np.bincount(level, minlength=len(model.centres)), set(features.sources)
    centres = _mean_features(features.transform(X), level, counts) if model.curves else np.array(model.centres)
    profile = centres * found.signs
    temperatures, distinct, distortions = found.path.T
    result = Result(
        summary=[
            say(
                "The rows fall into {levels} warning levels on {names}; {highest:,} of {rows:,} are at the highest.",
                levels=len(centres),
                names=listing((names[i] for i in sorted(used)), 6),
                highest=counts[-1],
                rows=len(level),
            )
        ],
        metrics={"levels": len(centres), "n_indicators": len(used), "temperature": model.temperature},
        charts=[
            Chart(
                key="profiles",
                title=say("Each level's profile"),
                x_label="",
                y_label=say("Deviations towards risk"),
                x_names=features.names[:30],
                series=[
                    Series(name=say("Level {number}", number=n), x=range(len(row)), y=row, style="curve")
                    for n, row in enumerate(profile[:, :30], 1)
                ],
            ),
            Chart(
                key="annealing",
                title=say("The annealing path"),
                x_label=say("Temperature"),
                y_label=say("Expected distortion a row"),
                logarithmic=bool(distortions.min() > 0),
                series=[Series(name=say("Stages"), x=temperatures, y=distortions)],
            ),
        ],
        tables=[
            Sheet(
                key="levels",
                title=say("The centre of each level, the safest first"),
                columns={
                    "level": say("level"),
                    "rows": say("rows"),
                    **{f"feature_{n}": name for n, name in enumerate(features.names, 1)},
                },
                rows=[
                    [n + 1, counts[n], *centre] for n, centre in enumerate(centres * features.scales + features.means)
                ],
                note=say("Memberships are taken at temperature {temperature:.3g}.", temperature=model.temperature),
            ),
            Sheet(
                key="annealing",
                title=say("The annealing path"),
                columns={
                    "temperature": say("temperature"),
                    "centres": say("distinct centres"),
                    "distortion": say("expected distortion"),
                },
                rows=found.path.tolist(),
                detail=True,
            ),
        ],
        history={"distortion": list(enumerate(distortions)), "centres": list(enumerate(distinct))},
    )
    if len(found.silhouettes) > 1:
        rows = [list(pair) for pair in found.silhouettes.items()]
        columns = {"levels": say("levels"), "silhouette": say("silhouette")}
        result.tables.append(Sheet(key="counts", title=say("How many levels"), columns=columns, rows=rows))
    if mixed := [
        name for name, falls in zip(features.names, (np.diff(profile, axis=0) < -0.1).any(axis=0), strict=True) if falls
    ]:
        result.notices.append(
            say("A higher level is not riskier than the one below on {names}.", names=listing(mixed, 6))
        )
    if found.scores is not None:
        result.charts.insert(
            0, Chart.bars("scores", say("Discriminant entropy of each indicator"), say("Score"), names, found.scores)
        )
        chosen = [
            [name, score, say("yes") if i in used else ""]
            for i, (name, score) in enumerate(zip(names, found.scores, strict=True))
        ]
        result.tables.append(
            Sheet(
                key="scores",
                title=say("Indicators' scores"),
                columns={"indicator": say("indicator"), "score": say("score"), "used": say("used")},
                rows=chosen,
            )
        )
        _add_agreement(result, training, level, len(centres))
    if model.curves:
        _add_index(result, model)
    return result


def _mean_features(Z: np.ndarray, level: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return the mean of each level's rows, (levels, features)."""
    return np.array([Z[level == each].sum(axis=0) / max(count, 1) for each, count in enumerate(counts)])


def _add_index(result: Result, model: Levels) -> None:
    features, curves = model.features, model.curves
    assert curves
    result.summary.append(say("The levels are clusters on a risk index, which adds up a curve for each indicator."))
    result.tables.append(
        Sheet(
            key="index",
            title=say("The curves of the risk index"),
            columns={"indicator": say("indicator"), "value": say("value"), "adds": say("adds to the index")},
            rows=[
                [name, knot * scale + mean, height]
                for name, knots, heights, mean, scale in zip(
                    features.names, curves.knots, curves.heights, features.means, features.scales, strict=True
                )
                for knot, height in zip(knots, heights, strict=True)
            ],
            note=say(
                "A curve is straight between its values and level beyond them. From the safest, the levels' centres "
                "are at {centres}.",
                centres=joined(f"{centre:.3g}" for (centre,) in model.centres),
            ),
            detail=True,
        )
    )


def _adjusted_rand_index(table: np.ndarray) -> float:
    """Compare the pairs of rows that share both class and level with what chance gives (Hubert and Arabie 1985)."""

    def pairs(counts: np.ndarray) -> float:
        return (counts * (counts - 1.0)).sum()

    in_class, in_level = pairs(table.sum(axis=1)), pairs(table.sum(axis=0))
    by_chance = in_class * in_level / pairs(table.sum())
    return (pairs(table) - by_chance) / ((in_class + in_level) / 2 - by_chance or 1)


def _add_agreement(result: Result, training: Training, level: np.ndarray, levels: int) -> None:
    target, classes = training.target, classes_of(training.y)
    assert target
    table = np.bincount(classes * levels + level, minlength=(classes.max() + 1) * levels).reshape(-1, levels)
    index = result.metrics["adjusted_rand_index"] = _adjusted_rand_index(table)

    def name(values: np.ndarray) -> str:
        if training.grades and values.min() == values.max():
            return training.grades[int(values[0]) - 1]
        ends = target.on_scale(np.array([values.min(), values.max()]))
        span = np.ptp(target.on_scale(training.y))
        return joined(dict.fromkeys(in_digits(end, span) for end in ends), say(" to "))

    result.tables.append(
        Sheet(
            key="agreement",
            title=say("Levels against {target_name}, on the training rows", target_name=training.target_name),
            columns={
                "actual": training.target_name,
                **{f"level_{n}": say("level {number}", number=n) for n in range(1, levels + 1)},
            },
            rows=[[name(training.y[classes == each]), *row] for each, row in enumerate(table.tolist())],
            note=say("Adjusted Rand index {index:.3f}: 1 is full agreement, 0 is chance.", index=index),
        )
    )
