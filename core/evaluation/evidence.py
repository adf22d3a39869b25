"""What a result shows of validation: the verdict, with the figures, tables and charts behind it."""

from riskmill.core.evaluation import charts
from riskmill.core.evaluation.kind import Trial
from riskmill.core.evaluation.kinds import AnyKind
from riskmill.core.evaluation.metrics import LABELS, prefixed
from riskmill.core.methods import Variant
from riskmill.core.plans import seeded
from riskmill.core.result import Result, Sheet
from riskmill.core.result.messages import say, sentences

BY_CHANCE = {"auc": 0.5, "auc_low": 0.5, "auc_high": 0.5, "ks": 0.0, "ks_low": 0.0, "ks_high": 0.0}


def add_validation(result: Result, kind: AnyKind, trial: Trial, variant: Variant) -> None:
    """Add how a variant and the baselines did on the folds."""
    assert variant.held_out
    figures = _add_figures(result, kind, trial, "cv_")
    figures.key = "validation"
    if variant.learned:
        figures.note = say(
            "{count} {folds}; all scaling, selection and tuning was redone in each.",
            count=variant.held_out.folds.max() + 1,
            folds=say("blocks of rows in time order") if variant.training.ordered else say("shuffled folds"),
        )
    if variant.given:
        result.notices.append(
            say(
                "Whoever made the given rules or scale may have seen these rows, so this is no error on new ones. "
                "A test table would give that."
            )
        )
    result.notices += kind.notices_on_folds(trial.y, variant.held_out.folds)
    result.verdict = kind.verdict(trial)
    result.tables[:0] = [figures, *kind.sheets(trial)]
    result.charts += kind.charts(trial)


def add_test(result: Result, kind: AnyKind, trial: Trial) -> None:
    """Add how they did on the user's own test table."""
    figures = _add_figures(result, kind, trial, "test_")
    figures.note = say("{rows:,} rows, which played no part in training or in any choice.", rows=len(trial.y))
    result.verdict = sentences(result.verdict, _beside_validation(kind, trial)) if kind.trust else kind.verdict(trial)
    result.tables += [figures, *(each.model_copy(update={"key": f"test_{each.key}"}) for each in kind.sheets(trial))]
    result.charts += [each.model_copy(update={"key": f"test_{each.key}"}) for each in kind.charts(trial)]


def add_training_fit(result: Result, variant: Variant) -> None:
    """Add what can be shown without validation."""
    target, (X, y) = variant.training.target, variant.training.sample(charts.MOST_POINTS, seeded(0))
    assert target
    predicted = target.shown(variant.predictor.score(X).prediction)
    result.charts.append(charts.against_actual(target, say("on the training rows"), y, predicted))


def _beside_validation(kind: AnyKind, trial: Trial) -> str:
    """A small test table shows nothing clearly, so it overrules the validation only where it is clearly worse."""
    doubts = kind.doubts(trial.answers, trial.y)
    warning = say("That is clearly worse than in validation, so do not rely on it for such rows.") if doubts else None
    return sentences(kind.account(trial), warning, *doubts)


def _add_figures(result: Result, kind: AnyKind, trial: Trial, prefix: str) -> Sheet:
    """Add the metrics of the model and of each baseline, and return them as a table."""
    own = kind.metrics(trial.answers, trial.y)
    others = {name: kind.metrics(answers, trial.y) for name, answers in trial.baselines.items()}
    # The constant differs a little from fold to fold, which is no order of the rows.
    others["baseline"] |= {name: value for name, value in BY_CHANCE.items() if name in own}
    result.metrics |= prefixed(prefix, own)
    for name, figures in others.items():
        result.metrics |= prefixed(f"{name}_{prefix}", figures)
    shown = [name for name in LABELS if name in own]
    rivals = [
        (label, others[name]) for name, label in kind.baseline_labels.items() if name in ("baseline", trial.rival)
    ]
    return Sheet(
        key="test",
        title=say("How it did {where}", where=trial.where.within),
        columns={"model": say("model"), **{prefix + name: LABELS[name] for name in shown}},
        rows=[[label, *map(figures.get, shown)] for label, figures in [(say("this method"), own), *rivals]],
    )
