"""A result as HTML: a report that stands alone and prints well."""

import base64
import json

from jinja2 import Environment, PackageLoader

from riskmill.core.ranking import RANKED
from riskmill.core.report.charts import draw
from riskmill.core.result import Chart, Result


def cell(value: object) -> str:
    """Format a value for reading; files keep full precision."""
    if isinstance(value, float):
        return (
            ""
            if value != value
            else f"{value:.0f}"
            if 1e5 <= abs(value) < 1e15
            else f"{value:.5g}"
            if abs(value) >= 1
            else f"{value:.4g}"
        )
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)


def picture(chart: Chart) -> str:
    """Return a chart as a data URL."""
    return "data:image/svg+xml;base64," + base64.b64encode(draw(chart)).decode()


_templates = Environment(loader=PackageLoader("riskmill.core.report"), autoescape=True)
_templates.filters |= {"cell": cell, "picture": picture}


def report(result: Result, title: str, command: str) -> bytes:
    """Render the result as one file that needs no other. `command` repeats the job."""
    return (
        _templates.get_template("report.html")
        .render(result=result, title=title, command=command, ranked=RANKED)
        .encode()
    )
