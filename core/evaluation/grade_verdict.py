"""What to say of a model of grades: after its validation, and once new outcomes are in."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from riskmill.core.data.targets import Grades
from riskmill.core.evaluation import metrics
from riskmill.core.evaluation.discrimination import Roc, auc_error
from riskmill.core.evaluation.kind import CLEAR_ADVANTAGE, CLEARLY_WORSE, MUCH_WORSE
from riskmill.core.result.messages import counted, say, sentences

USEFUL_RECALL, BEARABLE_FALSE_ALARMS = 0.55, 0.30
FEW_EVENTS = 10
_CLEAR_AUC, _AUC_DROP = 2.5, 0.05


@dataclass(frozen=True)
class Record:
    """How a model did.

    Attributes
    ----------
    counts, roc
        The confusion matrix, and the curve of the riskiest grade if there is one.
    advantage, over_rival
        The standard errors by which its Brier score is below a constant's, and below logistic regression's.
    beats_constant
        Whether that score is below the best constant's at all.
    is_priced
        Whether the user set the price of a miss.
    """

    target: Grades
    where: str
    counts: np.ndarray
    roc: Roc | None
    advantage: float
    over_rival: float | None
    beats_constant: bool
    is_priced: bool

    @property
    def has_learned(self) -> bool:
        """A rare event moves the Brier score little, so a clear AUC counts too."""
        if self.roc is None:
            return self.advantage >= CLEAR_ADVANTAGE
        by_chance = auc_error(0.5, self.roc.events.sum(), self.roc.others.sum())
        ranks_clearly = self.roc.auc()[0] - 0.5 >= _CLEAR_AUC * by_chance
        return ranks_clearly or (self.beats_constant and self.advantage >= CLEAR_ADVANTAGE)

    def verdict(self) -> str:
        if np.count_nonzero(self.counts.sum(axis=1)) == 1:
            return sentences(self._catch(), say("All those rows have one grade, so they cannot show what it learned."))
        return sentences(self._catch(), self._caution(), self._judgement(), self._warning(), self._accuracy())

    def account(self) -> str:
        auc = say("Its AUC there is {auc:.2f}.", auc=self.roc.auc()[0]) if self.roc else None
        return sentences(self._catch(), self._caution(), auc)

    def _catch(self) -> str:
        facts = {"where": self.where, "target": self.target.name, "grade": self.target.grades[-1]}
        if self.roc is None:
            return say("{where} there is no telling how well it catches rows whose {target} is '{grade}'.", **facts)
        share = metrics.of_decisions(self.counts)["false_alarms"]
        return counted(
            "{where} it catches {caught:,} of the {count:,} row whose {target} is '{grade}', and raises a false "
            "alarm on {false_alarms} of the others.",
            "{where} it catches {caught:,} of the {count:,} rows whose {target} is '{grade}', and raises a false "
            "alarm on {false_alarms} of the others.",
            self.counts[-1].sum(),
            caught=self.counts[-1, -1],
            false_alarms=say("under 1%") if 0 < share < 0.01 else say("{share:.0%}", share=share),
            **facts,
        )

    def _caution(self) -> str | None:
        is_rough = self.roc is not None and self.counts[-1].sum() < FEW_EVENTS
        return say("With so few such rows, that is only a rough guide.") if is_rough else None

    def _judgement(self) -> str:
        auc = say(" (AUC {auc:.2f}, where 0.5 is chance)", auc=self.roc.auc()[0]) if self.roc else ""
        if not self.has_learned:
            return say("Nothing was learned that can be relied on: it cannot tell the grades apart{auc}.", auc=auc)
        if self.over_rival is None:
            return say("The model has learned something{auc}.", auc=auc)
        against = say("about as good as")
        if abs(self.over_rival) >= CLEAR_ADVANTAGE:
            against = say("better than") if self.over_rival > 0 else say("worse than")
        return say(
            "The model has learned something{auc}, and is {against} logistic regression.", auc=auc, against=against
        )

    def _warning(self) -> str | None:
        if self.roc is None or not self.has_learned:
            return None
        figures = metrics.of_decisions(self.counts)
        if self.is_priced:
            protects = self.roc.caught[self.roc.false_alarms <= BEARABLE_FALSE_ALARMS].max() >= USEFUL_RECALL
        else:
            protects = figures["recall"] >= USEFUL_RECALL and figures["false_alarms"] <= BEARABLE_FALSE_ALARMS
        if not protects:
            return say("It cannot catch most of them with few false alarms, so do not rely on it alone as a warning.")
        if not self.beats_constant:
            return say("Rely on its order of the rows, and not on its probabilities.")
        return None

    def _accuracy(self) -> str:
        rows = self.counts.sum(axis=1)
        return say(
            "It grades {right:.0%} of all rows rightly, against {usual:.0%} for always answering '{commonest}'.",
            right=self.counts.trace() / rows.sum(),
            usual=rows.max() / rows.sum(),
            commonest=self.target.grades[rows.argmax()],
        )


def broken_promises(
    grades: list[str], promised: Mapping[str, float], probabilities: np.ndarray, actual: np.ndarray
) -> list[str]:
    """Test new outcomes against the model's order of the rows, its level of risk, and its probabilities."""
    doubts = (
        _lost_order(promised, probabilities, actual),
        _wrong_level(grades[-1], promised, probabilities[:, -1], actual == len(grades) - 1),
        _too_sure(promised, probabilities, actual),
    )
    return [doubt for doubt in doubts if doubt]


def _lost_order(promised: Mapping[str, float], probabilities: np.ndarray, actual: np.ndarray) -> str | None:
    roc = metrics.roc_of(probabilities, actual)
    if roc is None or "auc" not in promised:
        return None
    auc, earlier = roc.auc()[0], promised["auc"]
    own_error = auc_error(promised["auc_low"], roc.events.sum(), roc.others.sum())
    error = np.hypot(own_error, (earlier - promised["auc_low"]) / 2)
    if earlier - auc <= max(_AUC_DROP, CLEARLY_WORSE * error):
        return None
    return say("Its AUC is {auc:.2f}, where {promised:.2f} was promised.", auc=auc, promised=earlier)


def _wrong_level(
    grade: str, promised: Mapping[str, float], probability: np.ndarray, is_event: np.ndarray
) -> str | None:
    expected, events = probability.sum(), is_event.sum()
    # The level was itself learned from only so many events.
    variance = (probability * (1 - probability)).sum() + expected**2 / max(promised["events"], 1) + 1
    is_far = max(events, expected) > MUCH_WORSE * min(events, expected)
    if not is_far or abs(events - expected) <= 3 * np.sqrt(variance):
        return None
    return counted(
        "{count:,} row turned out '{grade}', where it expected {expected:,.0f}.",
        "{count:,} rows turned out '{grade}', where it expected {expected:,.0f}.",
        events,
        grade=grade,
        expected=expected,
    )


def _too_sure(promised: Mapping[str, float], probabilities: np.ndarray, actual: np.ndarray) -> str | None:
    """Riskier rows raise the Brier score of a sound model too, so it must also exceed what the model expects."""
    losses, grades = metrics.brier_losses(probabilities, actual), probabilities.shape[1]
    if_each = np.transpose([metrics.brier_losses(probabilities, np.full(len(actual), each)) for each in range(grades)])
    expected = (probabilities * if_each).sum(axis=1)
    allowed = max(promised["brier"], float(expected.mean()))
    # A few rows may happen to lose alike, so their own spread is not enough.
    expected_variance = (probabilities * (if_each - expected[:, None]) ** 2).sum(axis=1).mean()
    error = np.sqrt(max(losses.var(), expected_variance) / len(losses))
    if losses.mean() <= MUCH_WORSE * allowed or losses.mean() - allowed <= CLEARLY_WORSE * error:
        return None
    return say(
        "Its Brier score is {brier:.3g}, where {promised:.3g} was promised.",
        brier=losses.mean(),
        promised=promised["brier"],
    )
