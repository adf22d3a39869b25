"""The command that repeats a job."""

import json
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from riskmill.api.quoting import quoted
from riskmill.core import methods
from riskmill.core.jobs import JobSpec
from riskmill.core.methods.settings_text import describe, json_or_text, typed
from riskmill.core.result import Choice
from riskmill.core.tables import Reading


def command(spec: JobSpec, file_name: str, reading: Reading, choice: Choice | None, windows: bool) -> str:
    """Write the job as a `riskmill run` command, leaving out what is the default."""
    directions = {"*": spec.directions} if isinstance(spec.directions, str) else spec.directions
    folds, ordered = spec.validation.folds, spec.validation.ordered
    corrections = reading.model_dump(
        exclude_defaults=True, exclude={"roles", "grades", "missing", "not_missing", "transpose"}
    )
    settings = methods.find(spec.method).settings(**spec.params)
    params = settings.model_dump(mode="json", exclude_defaults=True)
    options: list[tuple[str, Any]] = [
        ("target", spec.target),
        ("target-kind", None if spec.target_kind == "auto" else spec.target_kind),
        ("miss-cost", spec.miss_cost and f"{spec.miss_cost:.15g}"),
        *(("indicator", name) for name in spec.indicators or ()),
        *(
            ("direction", word if name == "*" else f"{name}={word}")
            for name, word in directions.items()
            if (name, word) != ("*", "auto")
        ),
        ("period", spec.period),
        ("rater", spec.rater),
        *(("param", f"{name}={_typed(settings, params, name)}") for name, value in params.items()),
        ("folds", None if folds == 5 else folds),
        ("group", spec.validation.group),
        ("test", spec.validation.test),
        ("seed", spec.seed or None),
        ("variant", choice.id if choice and not choice.default else None),
        *(
            (name.replace("_", "-"), ",".join(map(str, value)) or "none" if isinstance(value, list) else value)
            for name, value in corrections.items()
        ),
        *(("missing", word) for word in reading.missing),
        *(("not-missing", word) for word in reading.not_missing),
        *(("role", f"{name}={role}") for name, role in reading.roles.items()),
        *(("grades", f"{name}={','.join(order)}") for name, order in reading.grades.items()),
    ]
    switches = ((ordered, "--ordered", "--shuffled"), (reading.transpose, "--transpose", "--no-transpose"))
    flags = [on if value else off for value, on, off in switches if value is not None]
    path = f"./{file_name}" if file_name.startswith("-") else file_name
    words = [f"--{name} {quoted(str(value), windows)}" for name, value in options if value is not None]
    return " ".join(["riskmill run", spec.method, quoted(path, windows), *words, *flags])


def _typed(settings: BaseModel, params: dict[str, Any], name: str) -> str:
    """Write a setting as a person would type it, or else as JSON."""
    value = params[name]
    plainly = typed(value["*"] if isinstance(value, dict) and list(value) == ["*"] else value).replace(", ", ",")
    setting = next(each for each in describe(type(settings)) if each.name == name)
    with suppress(ValueError):
        again = None if setting.names_file(plainly) else type(settings)(**params | {name: json_or_text(plainly)})
        if again and again.model_dump(mode="json") == settings.model_dump(mode="json"):
            return plainly
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
