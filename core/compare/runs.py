"""Several runs of one method: the best, the mean and the spread of each setting's error over its seeds."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from riskmill.core.compare.entry import Entry
from riskmill.core.evaluation import metrics
from riskmill.core.result import Child, Result, Sheet
from riskmill.core.result.messages import say


@dataclass(frozen=True)
class _Runs:
    """The runs of one method with one choice of settings, the best first."""

    label: str
    entries: list[Entry]

    @property
    def figures(self) -> dict[str, float]:
        errors = [entry.error for entry in self.entries]
        spread = float(np.std(errors, ddof=1)) if len(errors) > 1 else 0.0
        return {"best": errors[0], "mean": float(np.mean(errors)), "sd": spread, "worst": errors[-1]}

    def as_child(self) -> Child:
        best = self.entries[0]
        figures = {f"cv_{best.criterion}_{name}": value for name, value in self.figures.items()}
        params = {name: value for name, value in best.params.items() if name != "seed"}
        name = say("{label}, over {count} seeds", label=self.label, count=len(self.entries))
        return Child(name=name, params=params, metrics=figures | {"runs": len(self.entries)})


def add_runs(result: Result, ranked: list[Entry]) -> None:
    """Add the summary of the runs, if any settings were run with several seeds."""
    by_setting = defaultdict(list)
    for entry in ranked:
        by_setting[entry.setting].append(entry)
    repeated = [_Runs(label, entries) for label, entries in by_setting.items() if len(entries) > 1]
    if not repeated:
        return
    repeated.sort(key=lambda runs: runs.figures["mean"])
    measure = metrics.LABELS[ranked[0].criterion]
    sentence = say(
        "Over {count} seeds, {label} has the lowest mean {measure}: {mean:.3g}, with a standard deviation of "
        "{sd:.2g} and a best of {best:.3g}. Report the mean, since the best run was picked by its luck too.",
        count=len(repeated[0].entries),
        label=repeated[0].label,
        measure=measure,
        **repeated[0].figures,
    )
    columns = {"settings": say("settings"), "runs": say("runs"), "best": say("best"), "mean": say("mean")}
    sheet = Sheet(
        key="seeds",
        title=say("{measure} over the seeds", measure=measure),
        columns=columns | {"sd": say("standard deviation"), "worst": say("worst")},
        rows=[[runs.label, len(runs.entries), *runs.figures.values()] for runs in repeated],
        note=say("All runs have the same folds, so the spread is that of the search alone."),
        leading=True,
    )
    result.summary.insert(0, sentence)
    result.tables.insert(0, sheet)
    result.children += [runs.as_child() for runs in repeated]
