"""How far raters agree, who stands apart, and the grade that each would have given."""

import numpy as np
import pandas as pd

from riskmill.core.data.arrangement import Arrangement
from riskmill.core.numerics.concordance import kendall_w
from riskmill.core.result import Result, Sheet
from riskmill.core.result.facts import input_key
from riskmill.core.result.messages import counted, listing, say
from riskmill.core.scoring.model import Assessed
from riskmill.core.scoring.scored import MOST_LISTED, Listed, Scored, listed_sheet, with_gaps
from riskmill.core.tables.keys import Groups, Key, key_of

FEWEST_ITEMS, FEWEST_TO_STAND_APART = 3, 3
STRONG, MODERATE = 0.7, 0.5
APART_TIMES, APART_SHARE = 3, 0.1
"""A rater stands apart at this many times the usual distance from the median, and this share of the scores' range."""
_ONE_SCALE = 3
"""Indicators whose largest scores are within this factor count as scored on one scale."""


def add_raters(result: Result, scored: Scored, arrangement: Arrangement) -> None:
    """Add the raters' agreement to the conclusion, with a table by rater and one of their own grades."""
    assert arrangement.rater
    assert scored.rows.responses
    raters, objects = key_of(scored.given, arrangement.rater), arrangement.groups(scored.given)
    own = scored.model.assess(scored.rows.responses)
    scores, are_shares = _on_one_scale(own.X.astype(float), objects)
    risk = np.where(np.isnan(scores).all(axis=1), np.nan, own.scores.risk)
    distances = _distances(scores, objects, raters)

    result.summary.append(
        counted(
            "The scores of {raters:,} raters were pooled into {count:,} row.",
            "The scores of {raters:,} raters were pooled into {count:,} rows.",
            objects.count,
            raters=raters.count,
        )
    )
    _add_agreement(result, _scored_by_all(scores, objects, raters))
    if np.count_nonzero(~np.isnan(distances)) >= FEWEST_TO_STAND_APART:
        result.summary.append(_who_stands_apart(raters, distances, np.nanmax(scores) - np.nanmin(scores)))
    result.tables += [
        _by_rater(raters, _severities(risk, objects, raters), distances, are_shares),
        _own_grades(scored, arrangement, objects, own, risk),
    ]


def _on_one_scale(X: np.ndarray, objects: Groups) -> tuple[np.ndarray, bool]:
    """Return the scores, as shares of their ranges if the units differ, which would pass for agreement."""
    low, high = np.fmin.reduce(X), np.fmax.reduce(X)
    largest = np.fmax(np.abs(low), np.abs(high))
    if objects.count == 1 or not np.fmax.reduce(largest) > _ONE_SCALE * np.fmin.reduce(largest):
        return X, False
    return (X - low) / np.where(high > low, high - low, 1), True


def _scored_by_all(scores: np.ndarray, objects: Groups, raters: Key) -> np.ndarray:
    """Return the cells that no rater skipped, as (items, raters)."""
    rows = np.flatnonzero(np.bincount(objects.codes)[objects.codes] == raters.count)
    rows = rows[np.lexsort((objects.codes[rows], raters.codes[rows]))]
    items = scores[rows].reshape(raters.count, len(rows) // raters.count * scores.shape[1]).T
    return items[~np.isnan(items).any(axis=1)]


def _add_agreement(result: Result, items: np.ndarray) -> None:
    found = kendall_w(items) if len(items) >= FEWEST_ITEMS else None
    if found is None:
        result.summary.append(say("Their agreement cannot be measured: too few differing scores were given by all."))
        return
    w, p = found
    result.metrics |= {"kendall_w": w, "kendall_p": p}
    result.summary.append(
        say(
            "Their agreement is {strength}: Kendall's W is {w:.2f} ({chance}) on the {count:,} scores that all gave.",
            strength=say("strong") if w >= STRONG else say("moderate") if w >= MODERATE else say("weak"),
            w=w,
            chance=say("p < 0.001") if p < 0.001 else say("p = {p:.3f}", p=p),
            count=len(items),
        )
    )


def _distances(scores: np.ndarray, objects: Groups, raters: Key) -> np.ndarray:
    """Return each rater's mean distance from the median, over the cells that another rater scored too."""
    by_object = pd.DataFrame(scores).groupby(objects.codes)
    distances = (scores - by_object.transform("median")).abs().where(by_object.transform("count") > 1)
    by_rater = distances.groupby(raters.codes)
    return (by_rater.sum().sum(axis=1) / by_rater.count().sum(axis=1)).to_numpy()


def _severities(risk: np.ndarray, objects: Groups, raters: Key) -> np.ndarray:
    """Return by how much each rater's own risk exceeds the others' mean for the same objects."""
    by_object = pd.Series(risk).groupby(objects.codes)
    count = by_object.transform("count")
    others = (by_object.transform("sum") - risk) / (count - 1).where(count > 1)
    return (risk - others).groupby(raters.codes).mean().to_numpy()


def _who_stands_apart(raters: Key, distances: np.ndarray, span: float) -> str:
    usual = np.nanquantile(distances, 0.5, method="lower")
    apart = np.flatnonzero(distances > max(APART_TIMES * usual, APART_SHARE * span))
    if not len(apart):
        return say("No rater stands apart.")
    return counted(
        "{names} stands apart, at {distance:.3g} from the median where {usual:.3g} is usual. Ask why.",
        "{names} stand apart, at {distance:.3g} or more from the median where {usual:.3g} is usual. Ask why.",
        len(apart),
        names=listing(raters.names[apart], 5),
        distance=distances[apart].min(),
        usual=usual,
    )


def _by_rater(raters: Key, severities: np.ndarray, distances: np.ndarray, are_shares: bool) -> Sheet:
    shown = slice(MOST_LISTED)
    columns: Listed = {
        "rater": (say("rater"), raters.names[shown].tolist()),
        "rows": (say("rows scored"), np.bincount(raters.codes)[shown].tolist()),
        "severity": (say("more severe than the others by"), with_gaps(severities[shown])),
        "distance": (say("typical distance from the median"), with_gaps(distances[shown])),
    }
    note = say(
        "Severity is in units of the score of risk, and distance in {units}.",
        units=say("shares of each indicator's range") if are_shares else say("the raters' own units"),
    )
    return listed_sheet("raters", say("Raters"), columns, raters.count, note)


def _own_grades(scored: Scored, arrangement: Arrangement, objects: Groups, own: Assessed, risk: np.ndarray) -> Sheet:
    pooled = scored.assessed
    rows = np.lexsort((objects.codes, -pooled.scores.risk[objects.codes]))[:MOST_LISTED]
    of_object, grades = objects.codes[rows], scored.grade_names(scored.grades(own)[rows])
    if grades:
        grades = [None if is_blank else grade for grade, is_blank in zip(grades, np.isnan(risk[rows]), strict=True)]
    columns: Listed = {input_key(name): (name, key_of(scored.given, name).at(rows)) for name in arrangement.columns}
    columns |= {
        "grade": (say("own grade"), grades),
        "pooled_grade": (say("pooled grade"), scored.grade_names(scored.grades(pooled)[of_object])),
        "score": (say("own score"), with_gaps(risk[rows])),
        "pooled_score": (say("pooled score"), pooled.scores.risk[of_object].tolist()),
    }
    return listed_sheet("rater_grades", say("Each rater's own answer"), columns, len(risk))
