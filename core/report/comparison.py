"""Several jobs' results beside one another."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from riskmill.core.result import Result, Sheet
from riskmill.core.result.messages import say, sentences


def side_by_side(titles: Sequence[str], results: Sequence[Result]) -> Sheet:
    """Set results' figures beside one another, and then the settings in which they differ."""
    rows: list[list[Any]] = []
    if any(result.choice for result in results):
        rows.append([say("variant"), *(result.choice and result.choice.label for result in results)])
    rows.append([say("verdict"), *(result.verdict or sentences(*result.summary) for result in results)])
    figures = _rows([result.metrics for result in results])
    rows += sorted(figures, key=lambda row: not row[0].startswith("cv_"))
    rows += [row for row in _rows(list(map(_settings, results))) if len(set(row[1:]) - {None}) > 1]
    columns = {"item": "", **{f"job_{number}": title for number, title in enumerate(titles, 1)}}
    return Sheet(key="jobs", title=say("Side by side"), columns=columns, rows=rows)


def _settings(result: Result) -> dict[str, str]:
    flat = {**result.provenance, **result.provenance.get("params", {}), "params": None}
    return {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) for name, value in flat.items()
    }


def _rows(by_job: Sequence[Mapping[str, Any]]) -> list[list[Any]]:
    names = dict.fromkeys(name for values in by_job for name in values)
    return [[name, *(values.get(name) for values in by_job)] for name in names]
