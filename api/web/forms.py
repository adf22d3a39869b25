"""From the job form's fields to a job's specification."""

from werkzeug.datastructures import MultiDict

from riskmill.core.errors import parse
from riskmill.core.jobs import JobSpec


def job_spec(form: MultiDict[str, str], method: str) -> JobSpec:
    """Read a submitted form. A field left blank takes its default."""
    filled = {name: value.strip() for name, value in form.items() if value.strip()}

    def section(prefix: str) -> dict[str, str]:
        return {name.removeprefix(prefix): value for name, value in filled.items() if name.startswith(prefix)}

    taken = (form.get("target"), form.get("validation.group"))
    indicators = [name for name in form.getlist("indicators") if name not in taken]
    directions = section("directions.")
    values = {
        "method": method,
        "target": form.get("target") or None,
        "indicators": indicators,
        "directions": {name: directions[name] for name in indicators if name in directions},
        "params": section("params."),
        "validation": section("validation."),
        "seed": filled.get("seed", 0),
    }
    return parse(JobSpec, values)
