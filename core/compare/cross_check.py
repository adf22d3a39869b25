"""Methods side by side where there is no target: where they agree, and which rows depend on the method."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.stats import rankdata

from riskmill.core.compare.settings import Entrant
from riskmill.core.data.training import Training
from riskmill.core.methods import Fit, Variant
from riskmill.core.result import Chart, Child, Result, Sheet
from riskmill.core.result.facts import Cell
from riskmill.core.result.messages import counted, joined, listing, say

MOST_LISTED, MOST_CHARTED = 1_000, 12
MOST_CORRELATED = 100_000


@dataclass(frozen=True)
class Opinion:
    """What one method says of each row: its grade from 0, and its risk.

    Unless it is `on_system`, it cuts grades of its own, so only its order of the rows compares with the others'.
    """

    entrant: Entrant
    fit: Fit
    grade: np.ndarray
    risk: np.ndarray
    on_system: bool

    @property
    def name(self) -> str:
        return self.entrant.name


@dataclass(frozen=True)
class CrossCheck:
    """The methods that finished, and by name why each other one failed or was skipped."""

    training: Training
    opinions: list[Opinion]
    failed: dict[str, str]
    skipped: dict[str, str]

    def variants(self) -> list[Variant]:
        return [
            replace(
                each.fit.default,
                id=each.entrant.id,
                label=each.name,
                method=each.entrant.method.name,
                describe=partial(self._describe, each),
            )
            for each in self.opinions
        ]

    def _describe(self, shown: Opinion, _errors: Mapping[str, float]) -> Result:
        """Put the cross-check in front of one method's own result."""
        result = shown.fit.describe()
        result.summary[:0] = [*self._findings, say("What follows is the result of {name}.", name=shown.name)]
        result.notices += [say("{name} failed: {error}", name=name, error=why) for name, why in self.failed.items()]
        result.notices += [
            say("{name} was not run: {reason}", name=name, reason=why) for name, why in self.skipped.items()
        ]
        result.metrics |= {"rows_depending_on_method": int((self._spread > 0).sum())}
        if len(self._pairs):
            result.metrics["least_rank_correlation"] = float(self._pairs.min())
        result.tables[:0] = self._sheets
        result.charts.insert(0, self._chart)
        result.children = [
            Child(name=each.name, params=each.entrant.params, metrics=self._metrics(each)) for each in self.opinions
        ]
        result.children += [Child(name=name, error=why) for name, why in self.failed.items()]
        return result

    @cached_property
    def _grading(self) -> list[Opinion]:
        return [each for each in self.opinions if each.on_system] or self.opinions[:1]

    @property
    def _grade_names(self) -> list[str]:
        return self._grading[0].fit.target.grades or []

    @cached_property
    def _grades(self) -> np.ndarray:
        return np.array([each.grade for each in self._grading])

    @cached_property
    def _spread(self) -> np.ndarray:
        return np.ptp(self._grades, axis=0)

    @cached_property
    def _middle_grade(self) -> np.ndarray:
        """The median of the methods' grades; of two, the riskier."""
        return np.sort(self._grades, axis=0)[len(self._grades) // 2]

    @cached_property
    def _correlations(self) -> np.ndarray:
        """Spearman's, between the methods' risks. It is NaN for one that gives every row the same."""
        step = 1 + len(self._spread) // MOST_CORRELATED
        ranks = rankdata([each.risk[::step].round(12) for each in self.opinions], axis=1)
        ranks -= ranks.mean(axis=1, keepdims=True)
        lengths = np.linalg.norm(ranks, axis=1)
        ranks /= np.where(lengths > 0, lengths, np.nan)[:, None]
        return np.clip(ranks @ ranks.T, -1, 1)

    @cached_property
    def _pairs(self) -> np.ndarray:
        pairs = self._correlations[np.triu_indices(len(self.opinions), 1)]
        return pairs[~np.isnan(pairs)]

    @cached_property
    def _listed(self) -> np.ndarray:
        """The rows whose grades differ most, and among equals the riskiest."""
        return np.lexsort((-self._grading[0].risk, -self._grades.sum(axis=0), -self._spread))[:MOST_LISTED]

    @cached_property
    def _names(self) -> list[str]:
        return self.training.row_names(self.training.frame.index[self._listed])

    @cached_property
    def _findings(self) -> list[str]:
        differing, rows = int((self._spread > 0).sum()), len(self._spread)
        facts = {"methods": joined(each.name for each in self._grading), "rows": rows, "same": rows - differing}
        findings: list[str] = []
        if len(self._grading) > 1:
            findings.append(say("The methods {methods} give the same grade to {same:,} of {rows:,} rows.", **facts))
        if differing:
            words = counted(
                "The grade of {names} depends on the method.",
                "The grades of {count:,} rows depend on the method, most of all {names}.",
                differing,
                names=listing(self._names[: min(differing, 3)]),
            )
            findings.append(words)
        if len(self._pairs):
            first, second = np.unravel_index(np.nanargmin(self._correlations), self._correlations.shape)
            words = say(
                "The methods' orders of the rows correlate from {least:.2f} ({first} with {second}) to {most:.2f}.",
                least=self._pairs.min(),
                most=self._pairs.max(),
                first=self.opinions[first].name,
                second=self.opinions[second].name,
            )
            findings.append(words)
        return findings

    def _metrics(self, opinion: Opinion) -> dict[str, float]:
        position = [each.name for each in self.opinions].index(opinion.name)
        others = np.delete(self._correlations[position], position)
        metrics = {"mean_rank_correlation": float(np.nanmean(others))} if np.isfinite(others).any() else {}
        if opinion.on_system:
            metrics["share_with_median_grade"] = float((opinion.grade == self._middle_grade).mean())
        return metrics

    @cached_property
    def _sheets(self) -> list[Sheet]:
        return [self._rows_sheet(), self._agreement_sheet(), self._ranks_sheet()]

    def _rows_sheet(self) -> Sheet:
        rows, names = self._listed, np.array(self._grade_names, object)
        columns: dict[str, tuple[str, Any]] = {
            "name": (say("row"), self._names),
            "grade": (say("median grade"), names[self._middle_grade[rows]]),
            "spread": (say("grades apart"), self._spread[rows].tolist()),
        }
        columns |= {f"grade_of:{each.name}": (each.name, names[each.grade[rows]]) for each in self._grading}
        return Sheet(
            key="methods",
            title=say("Each row's grade by each method"),
            columns={key: label for key, (label, _) in columns.items()},
            rows=list(zip(*(cells for _, cells in columns.values()), strict=True)),
            note=say("The rows on which the methods differ most come first."),
            leading=True,
        )

    def _ranks_sheet(self) -> Sheet:
        def ranks(risk: np.ndarray) -> list[int]:
            not_riskier = np.searchsorted(np.sort(risk), risk[self._listed] + 1e-12, "right")
            return (1 + len(risk) - not_riskier).tolist()

        return Sheet(
            key="ranks",
            title=say("Each row's rank by each method"),
            columns={"name": say("row"), **{f"rank_{each.name}": each.name for each in self.opinions}},
            rows=list(zip(self._names, *(ranks(each.risk) for each in self.opinions), strict=True)),
            note=say("Rank 1 has the highest score."),
        )

    def _agreement_sheet(self) -> Sheet:
        rows: list[list[Cell]] = []
        for first, second in zip(*np.triu_indices(len(self.opinions), 1), strict=True):
            one, other, correlation = self.opinions[first], self.opinions[second], self._correlations[first, second]
            same = float((one.grade == other.grade).mean()) if one.on_system and other.on_system else None
            rows.append([one.name, other.name, None if np.isnan(correlation) else float(correlation), same])
        return Sheet(
            key="agreement",
            title=say("Agreement between the methods"),
            columns={
                "method": say("method"),
                "other": say("with"),
                "spearman": say("Spearman's correlation"),
                "same_grade": say("share of equal grades"),
            },
            rows=rows,
            note=say("A method that cuts levels of its own is compared by its order of the rows alone."),
        )

    @cached_property
    def _chart(self) -> Chart:
        cells = self._grades[:, self._listed[:MOST_CHARTED]].T
        across = [each.name for each in self._grading]
        title = say("Grades by method, where they differ most")
        return Chart.heat_map("methods", title, self._names[:MOST_CHARTED], across, cells, self._grade_names)
