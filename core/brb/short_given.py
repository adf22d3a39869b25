"""Jobs that start from a sheet of short rules: to assess with them, or to fit their conclusions again."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from riskmill.core.brb.found import Found
from riskmill.core.brb.settings import Settings
from riskmill.core.brb.short import decoding, sheet
from riskmill.core.brb.short.base import ShortBase
from riskmill.core.brb.short.rules import Reading, ShortRule, ShortRules
from riskmill.core.data.targets import Grades
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError
from riskmill.core.plans import Plan, Round, seeded
from riskmill.core.result.messages import listing, say

_MOST_ROWS, _PENALTY, _FAR_BEYOND = 50_000, 1.0, 3


def starts(training: Training, settings: Settings) -> list[ShortBase]:
    """Return the given base, lined up with the table's indicators and grades."""
    assert settings.rule_base is not None
    given = sheet.from_cells(settings.rule_base)
    labels = [each.label for each in training.encoder.indicators]
    is_array = labels == [f"x{column}" for column in range(len(given.readings))]
    if set(labels) != set(given.indicators) and not is_array:
        names = {"names": listing(given.indicators), "labels": listing(labels)}
        raise InputError(say("The rules speak of {names}, but the indicators are {labels}.", **names), sheet.FIELD)
    if training.target and (training.grades or []) != given.grades:
        wanted = listing(training.grades) if training.grades else say("a number")
        raise InputError(
            say("The rules' conclusions must be of the target's kind: {wanted}.", wanted=wanted), sheet.FIELD
        )
    fields = given.model_dump() if is_array else _for_encoder(given, training)
    if isinstance(training.target, Grades):
        fields["utilities"] = training.target.predicted_values
    base = ShortBase(**fields)
    _check_trends(base, training)
    return [base]


def _for_encoder(given: ShortRules, training: Training) -> dict[str, object]:
    """Number the indicators, and their categories, as the encoder does."""
    fields, indicators = given.model_dump(), training.encoder.indicators
    position = {each.label: number for number, each in enumerate(indicators)}
    for reading in given.readings:
        if reading.categories != indicators[position[reading.name]].categories:
            fault = say(
                "The categories of '{name}' are not the rules' own. Give it those, in order.", name=reading.name
            )
            raise InputError(fault, sheet.FIELD)
    for own in fields["readings"]:  # The job may state a band that the sheet does not.
        own["direction"] = Reading.of(indicators[position[own["name"]]]).direction
    for rule in fields["rules"]:
        for condition in rule["conditions"]:
            condition["indicator"] = position[given.indicators[condition["indicator"]]]
    return fields | {"readings": sorted(fields["readings"], key=lambda reading: position[reading["name"]])}


def _signs(rule: ShortRule, training: Training) -> set[float]:
    """Return the signs that the stated directions demand of a rule's effect."""
    signs = set()
    for condition in rule.conditions:
        indicator = training.encoder.indicators[condition.indicator]
        is_among = np.isin(np.arange(len(indicator.categories or ())), condition.among)
        slopes = [*(end - start for start, end in condition.ramps), *np.diff(is_among.astype(int))]
        signs |= {(indicator.trend or 0) * np.sign(slope) for slope in slopes}
    return signs - {0}


def _rises(base: ShortBase) -> np.ndarray:
    """Return what each rule adds to the number, or to the log odds of each grade against the one below."""
    return np.diff(base.evidence, axis=1) if base.grades else base.evidence


def _check_trends(base: ShortBase, training: Training) -> None:
    for number, (rule, rises) in enumerate(zip(base.rules, _rises(base), strict=True), 1):
        if any((sign * rises < -1e-9).any() for sign in _signs(rule, training)):
            fault = say(
                "Rule {rule} runs against a stated direction. Change it, or make the direction free.", rule=number
            )
            raise InputError(fault, "directions")


def seconds(training: Training, settings: Settings) -> float:
    return settings.train * min(len(training.y), _MOST_ROWS) * len(settings.rule_base or ()) * 1e-6


def search(training: Training, settings: Settings, seed: int) -> Plan[Found]:
    (base,) = starts(training, settings)
    found = Found({base.n_rules: base}, trends=np.array([each.trend or 0 for each in training.encoder.indicators]))
    found.notices += _likely_slips(base, training)
    if settings.train and "beliefs" not in settings.frozen:
        X, y = training.sample(_MOST_ROWS, seeded(seed))
        refit = _Refit(base, training, settings, X, y)
        (moves,) = yield Round([refit.moves], say("Training"))
        found.bases[base.n_rules], found.start = refit.moved(moves), base
    return found


def _likely_slips(base: ShortBase, training: Training) -> list[str]:
    """Name the edits that are allowed, but seldom do what was meant."""
    indicators = training.encoder.indicators
    notices: list[str] = []
    vetoes = [number for number, rule in enumerate(base.rules, 1) if base.grades and 0 in rule.then]
    if vetoes:
        notices.append(
            say(
                "A belief of 0 rules a grade out for any row that matches at all. Unless that is meant, write a small "
                "one such as 0.01 in rule {rules}.",
                rules=listing(vetoes),
            )
        )
    for number, rule in enumerate(base.rules, 1):
        for condition in rule.conditions:
            indicator = indicators[condition.indicator]
            is_share = indicator.notation.unit in ("%", "‰")
            if is_share and np.abs(condition.ramps).max(initial=0) > _FAR_BEYOND * max(abs(indicator.high), 1):
                notices.append(
                    say(
                        "Rule {rule} lies far beyond the values of '{name}'. For 40%, write 40% or 0.4, not 40.",
                        rule=number,
                        name=indicator.name,
                    )
                )
    return notices


@dataclass(frozen=True)
class _Refit:
    """Moves each rule's effect, and the start, as little as the rows allow. The conditions stay as given."""

    base: ShortBase
    training: Training
    settings: Settings
    X: np.ndarray
    y: np.ndarray

    def moves(self) -> np.ndarray:
        """Return the move of each rule, and then those of `otherwise`."""
        base, matches, y = self.base, self.base.activation(self.X), decoding.outcomes(self.training, self.y).T
        count, steps, totals = base.n_rules, np.arange(len(base.otherwise)), matches @ base.evidence
        if base.grades:
            start = np.log(base.otherwise) + totals
        else:
            start = decoding.outcomes(self.training, base.otherwise[0] + totals)

        def loss(moves: np.ndarray) -> tuple[float, np.ndarray]:
            own = moves[:count]
            if base.grades:
                beliefs = softmax(start + np.outer(matches @ own, steps) + moves[count:], axis=1)
                misfit, errors = -(y * np.log(beliefs + 1e-300)).sum(), beliefs - y
                along = errors @ steps
            else:
                along = start[:, 0] + matches @ own + moves[count] - y
                misfit, errors = along @ along / 2, along[:, None]
            return misfit + _PENALTY * own @ own / 2, np.append(along @ matches + _PENALTY * own, errors.sum(axis=0))

        limits = [*map(self._limits, range(count)), *[(-30, 30) if base.grades else (None, None)] * len(steps)]
        return minimize(loss, np.zeros(len(limits)), jac=True, method="L-BFGS-B", bounds=limits).x

    def moved(self, moves: np.ndarray) -> ShortBase:
        base, own, shift = self.base, moves[: self.base.n_rules, None], moves[self.base.n_rules :]
        fields, unit = base.model_dump(), decoding.unit_of(self.training)
        if base.grades:
            otherwise = softmax(np.log(base.otherwise) + shift)
            then = softmax(np.log(base.usual) + base.evidence + own * np.arange(len(shift)), axis=1)
        else:
            otherwise, then = base.otherwise + unit * shift, base.evidence + unit * own
            ends = [*(base.bounds or ()), self.training.y.min(), self.training.y.max()]
            fields["bounds"] = (min(ends), max(ends))
        counts = (base.activation(self.X) >= 0.5).mean(axis=0) * len(self.training.y)
        for rule, conclusion, rows in zip(fields["rules"], then, counts, strict=True):
            rule |= {"then": conclusion, "rows": round(rows)}
        return ShortBase(**fields | {"otherwise": otherwise})

    def _limits(self, rule: int) -> tuple[float | None, float | None]:
        """Keep a frozen rule as it is, and the others on the side that the stated directions demand."""
        signs = _signs(self.base.rules[rule], self.training)
        if rule + 1 in self.settings.frozen or len(signs) > 1:
            return 0, 0
        rises = _rises(self.base)[rule] / decoding.unit_of(self.training)
        return -rises.min() if 1 in signs else None, -rises.max() if -1 in signs else None
