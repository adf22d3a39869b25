"""From the forms' fields to a reading or a job's specification."""

from werkzeug.datastructures import MultiDict

from riskmill.core.errors import parse
from riskmill.core.jobs import JobSpec
from riskmill.core.tables import Reading, Table

_LAYOUT = ("sheet", "header_rows", "transpose", "encoding", "delimiter")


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


def reading(form: MultiDict[str, str], table: Table | None = None, before: Reading | None = None) -> Reading:
    """Read the corrections to a `table` that was read with the corrections `before`."""
    given = parse(Reading, {name: form[name] for name in Reading.model_fields if form.get(name, "").strip()})
    if table is None or before is None or any(getattr(given, name) != getattr(before, name) for name in _LAYOUT):
        return given  # Another layout has other columns.
    roles, grades = {}, {}
    for position, column in enumerate(table.columns):
        role, order = form.get(f"role.{position}", column.role), form.get(f"grades.{position}", "").strip()
        if role != column.role or column.name in before.roles:
            roles[column.name] = role
        shown = ", ".join(column.categories or ()) if column.kind == "grade" else ""
        if order and (order != shown or column.name in before.grades):
            grades[column.name] = order
    return parse(Reading, given.model_dump() | {"roles": roles, "grades": grades})
