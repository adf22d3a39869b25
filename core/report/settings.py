"""A job's settings in words."""

from collections.abc import Mapping
from typing import Any

from riskmill.core import methods
from riskmill.core.methods.settings_text import describe
from riskmill.core.result.messages import counted, joined, say, term
from riskmill.core.tables.grid import text

MOST_ITEMS = 40
_LABELS = {
    "target": say("Target"),
    "target_kind": say("Kind of target"),
    "miss_cost": say("Price of a miss"),
    "indicators": say("Indicators"),
    "directions": say("Riskiest when"),
    "period": say("Period"),
    "rater": say("Rater"),
    "folds": say("Folds"),
    "group": say("Group"),
    "ordered": say("In time order"),
    "seed": say("Seed"),
    "sheet": say("Sheet"),
    "header_rows": say("Header rows"),
    "missing": say("Missing"),
    "not_missing": say("Not missing"),
    "grades": say("Order of grades, safest first"),
}
_OF_FILES = {"table_sha256": say("The table's fingerprint"), "test_sha256": say("The test table's fingerprint")}
_USERS_OWN = (
    "target",
    "indicators",
    "period",
    "rater",
    "group",
    "sheet",
    "missing",
    "not_missing",
    "grades",
    "params.grade_names",
)


def settings_in_words(provenance: Mapping[str, Any]) -> dict[str, tuple[str, str, Any]]:
    """Return, by key, the label of each setting that has a value, that value in words, and the value itself."""
    flat = {**provenance, **provenance.get("validation", {}), **provenance.get("reading", {})}
    own = describe(methods.find(provenance["method"]).settings) if "method" in provenance else []
    params = provenance.get("params", {})
    settings: dict[str, tuple[str, Any]] = {name: (label, flat.get(name)) for name, label in _LABELS.items()}
    settings |= {f"params.{each.name}": (each.title, params.get(each.name)) for each in own}
    said = {
        key: (label, _in_words(value, None if key in _USERS_OWN else key.rpartition(".")[2]), value)
        for key, (label, value) in settings.items()
        if value not in (None, "", [], {})
    }
    return said | {key: (label, flat[key][:12], flat[key]) for key, label in _OF_FILES.items() if key in flat}


def _in_words(value: Any, setting: str | None) -> str:
    """Without a `setting`, its words are the user's own."""
    if isinstance(value, bool):
        return say("yes") if value else say("no")
    if isinstance(value, dict):
        parts = [
            say("{name}: {value}", name=say("all") if name == "*" else name, value=_in_words(each, setting))
            for name, each in value.items()
        ]
        return _cut_short(parts, say("; "))
    if isinstance(value, list) and any(isinstance(each, list) for each in value):
        return counted("a table of {count:,} row", "a table of {count:,} rows", len(value))
    if isinstance(value, list):
        return _cut_short([_in_words(each, setting) for each in value], say(", "))
    return term(value, setting) if isinstance(value, str) and setting else text(value) or ""


def _cut_short(parts: list[Any], separator: str) -> str:
    shown = joined(parts[:MOST_ITEMS], separator)
    return (
        shown
        if len(parts) <= MOST_ITEMS
        else say("{names} and {count} more", names=shown, count=len(parts) - MOST_ITEMS)
    )
