"""Ranking the methods, and recommending one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

from riskmill.core.compare import blend
from riskmill.core.compare.entry import Entry
from riskmill.core.compare.runs import add_runs
from riskmill.core.evaluation import metrics
from riskmill.core.methods import REFERENCES, Variant
from riskmill.core.result import Chart, Child, Result, Sheet
from riskmill.core.result.facts import MOST_BARS, Cell
from riskmill.core.result.messages import joined, listing, say

_SHOWN = ("auc", "recall", "false_alarms", "balanced_accuracy", "rmse", "mae", "r2")
_OWN_LABELS = {"model_size": say("numbers in the model"), "cpu_seconds": say("CPU s")}


@dataclass(frozen=True)
class Leaderboard:
    """The methods that finished, and by name why each other one failed or was skipped."""

    entries: list[Entry]
    failed: dict[str, str]
    skipped: dict[str, str]

    @cached_property
    def ranked(self) -> list[Entry]:
        return sorted(self.entries, key=lambda entry: entry.error)

    @cached_property
    def recommended(self) -> Entry:
        """The smallest model within one standard error of the best, among those that have learned anything."""
        sound = [entry for entry in self.ranked if entry.has_learned] or self.ranked
        close = [entry for entry in sound if entry.error <= sound[0].error + sound[0].standard_error]
        return min(close, key=lambda entry: (entry.metrics["model_size"], entry.error))

    def variants(self) -> list[Variant]:
        """Offer each method's own choice of model, the most accurate first."""
        return [
            replace(
                entry.fit.default,
                id=entry.entrant.id,
                label=entry.name,
                method=entry.method.name,
                describe=partial(self._describe, entry),
            )
            for entry in self.ranked
        ]

    def _describe(self, entry: Entry, _errors: Mapping[str, float]) -> Result:
        """Put the leaderboard in front of one method's own result."""
        result = entry.fit.describe()
        for series in (series for chart in result.charts for series in chart.series):
            series.variants = None  # The method's own are not on offer here.
        result.summary[:0] = [
            *self._advice(entry),
            *self._price_of_reading(),
            *self._against_references(),
            *self._absent(),
        ]
        result.notices += [say("{name} failed: {error}", name=name, error=why) for name, why in self.failed.items()]
        if entry is self.recommended and entry.has_learned:
            flattery = say("The chosen model's error is slightly flattering, as it was chosen by that error.")
            result.notices.append(flattery)
        result.metrics, result.front = dict(entry.metrics), []
        result.tables.insert(0, self._sheet(entry))
        result.charts.insert(0, self._chart())
        result.children = [Child(name=each.name, params=each.params, metrics=each.metrics) for each in self.ranked]
        result.children += [Child(name=name, error=why) for name, why in self.failed.items()]
        add_runs(result, self.ranked)
        return result

    def _advice(self, shown: Entry) -> list[str]:
        chosen, best = self.recommended, self.ranked[0]
        if not chosen.has_learned:
            none = say("No method has learned anything that can be relied on, so none is recommended.")
            return [none, say("This is the result of {name} ({figure}).", name=shown.name, figure=shown.figure)]
        if chosen is best:
            why = say("the most accurate")
        else:
            why = say("the simplest about as good as the best, {name} ({error:.3g})", name=best.name, error=best.error)
        facts = {"name": chosen.name, "figure": chosen.figure, "why": why}
        if shown is chosen:
            return [say("Use {name} ({figure}): of the methods that finished, it is {why}.", **facts)]
        return [
            say("This is the result of {name} ({figure}).", name=shown.name, figure=shown.figure),
            say("The comparison recommends {name} ({figure}), which is {why}.", **facts),
        ]

    def _price_of_reading(self) -> list[str]:
        best = self.ranked[0]
        readable = next((each for each in self.ranked if each.method.is_readable and each.has_learned), None)
        if readable is None or not best.has_learned:
            return []
        facts = {"name": readable.name, "size": readable.fit.default.label, "best": best.name}
        if readable.error <= best.error + best.standard_error:
            return [say("The readable model, {name} with {size}, costs nothing that can be measured.", **facts)]
        words = say(
            "Being readable has a price: {name} with {size} has a {measure} {more:.0%} above that of {best}.",
            measure=metrics.LABELS[best.criterion],
            more=readable.error / max(best.error, 1e-300) - 1,
            **facts,
        )
        return [words]

    def _against_references(self) -> list[str]:
        best = next(entry for entry in self.ranked if entry.name != blend.NAME)
        finished = [entry.name for entry in self.ranked if entry.name not in REFERENCES]
        if not finished:
            return [say("No risk method finished, so only the references were compared.")]
        if best.name not in REFERENCES or not best.has_learned:
            return []
        return [
            say("A reference wins: {name} beats {others} on this table.", name=best.name, others=listing(finished, 7))
        ]

    def _absent(self) -> list[str]:
        names = [say("{name} (failed)", name=name) for name in self.failed]
        names += [say("{name} (not run)", name=name) for name in self.skipped]
        return [say("This says nothing of {names}.", names=joined(names))] if names else []

    def _sheet(self, shown: Entry) -> Sheet:
        key = f"cv_{shown.criterion}"
        labels = {key: metrics.LABELS[shown.criterion], f"{key}_se": say("standard error")}
        labels |= {f"cv_{name}": metrics.LABELS[name] for name in _SHOWN if f"cv_{name}" in shown.metrics}
        labels |= _OWN_LABELS
        rows: list[list[Cell]] = [
            [entry.name, *(entry.metrics.get(name) for name in labels), self._remark(entry, shown)]
            for entry in self.ranked
        ]
        blanks = [None] * len(labels)
        rows += [[name, *blanks, say("failed: {error}", error=why)] for name, why in self.failed.items()]
        rows += [[name, *blanks, say("not run: {reason}", reason=why)] for name, why in self.skipped.items()]
        return Sheet(
            key="leaderboard",
            title=say("Leaderboard"),
            leading=True,
            columns={"method": say("method"), **labels, "remark": say("remark")},
            rows=rows,
            note=say("On rows each model did not see, with the same folds for all. CPU time covers every fold."),
        )

    def _remark(self, entry: Entry, shown: Entry) -> str:
        remarks = {
            say("recommended"): entry is self.recommended and entry.has_learned,
            say("learned nothing"): not entry.has_learned,
            say("reference"): entry.name in REFERENCES and entry.name != blend.NAME,
            say("shown here"): entry is shown and entry is not self.recommended,
        }
        return joined(remark for remark, applies in remarks.items() if applies)

    def _chart(self) -> Chart:
        charted = self.ranked[:MOST_BARS]
        names, errors = [entry.name for entry in charted], [entry.error for entry in charted]
        chart = Chart.bars(
            "leaderboard", say("Error on unseen rows"), metrics.LABELS[self.recommended.criterion], names, errors
        )
        chart.series[0].variants = [entry.entrant.id for entry in charted]
        return chart
