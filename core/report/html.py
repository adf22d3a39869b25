"""A result as HTML: a report that stands alone and prints well."""

import base64
import math
from typing import Any

from jinja2 import Environment, PackageLoader, pass_context

from riskmill.core.errors import RiskmillError
from riskmill.core.report.charts import draw
from riskmill.core.report.outline import outline, subtitle
from riskmill.core.result import Chart, Result
from riskmill.core.result.languages import spoken
from riskmill.core.result.messages import counted, render, say, term


def cell(value: object, decimals: int | None = None) -> str:
    """Format a value for reading; files keep full precision."""
    if isinstance(value, float):
        return _rounded(value) if decimals is None or math.isnan(value) else f"{value:z.{decimals}f}"
    return "" if value is None else str(render(value))


def _rounded(number: float) -> str:
    if math.isnan(number):
        return ""
    if 1e9 <= abs(number) < 1e15:  # So large a number may vary only in its last digits.
        return f"{number:.15g}"
    if 1e5 <= abs(number) < 1e9:
        return f"{number:.0f}"
    return f"{number:.5g}" if abs(number) >= 1 else f"{number:.4g}"


@pass_context  # Or Jinja would render constants once, in whichever language came first.
def in_words(_: Any, value: Any) -> Any:
    """Render the messages and errors that a template prints."""
    return render(value.message if isinstance(value, RiskmillError) else value)


def picture(chart: Chart) -> str:
    """Return a chart as a data URL."""
    return "data:image/svg+xml;base64," + base64.b64encode(draw(chart, "svg", titled=False)).decode()


WORDING = {
    "say": lambda template, **arguments: render(say(template, **arguments)),
    "counted": lambda singular, plural, count, **arguments: render(counted(singular, plural, count, **arguments)),
    "term": term,
    "spoken": spoken,
}
"""What templates word things with. They get plain text, which stays translated when it is joined or filtered."""

_templates = Environment(loader=PackageLoader("riskmill.core.report"), autoescape=True, finalize=in_words)
_templates.filters |= {"cell": cell, "picture": picture}
_templates.globals |= WORDING


def report(result: Result, title: str, command: str) -> bytes:
    """Render the result as one file that needs no other. `command` repeats the job."""
    template = _templates.get_template("report.html")
    return template.render(title=title, subtitle=subtitle(result), blocks=outline(result, command)).encode()
