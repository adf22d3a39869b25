"""The files that `riskmill run` writes."""

from collections.abc import Iterator

from riskmill.core.jobs.finished import MODEL, Finished, model_file
from riskmill.core.report import charts, html, predictions, word, workbook
from riskmill.core.tables import Table


def files_of(
    finished: Finished, variant: str | None, table: Table, title: str, command: str, chart_format: str
) -> Iterator[tuple[str, bytes]]:
    """Yield one variant's files with their names, the slowest to write last."""
    result, model, unseen = finished.result(variant), finished.model(variant), finished.unseen(variant)
    yield MODEL, model.file()
    if result.choice:
        yield from ((model_file(each.id), finished.model(each.id).file()) for each in result.variants)
    yield "report.html", html.report(result, title, command)
    yield "report.docx", word.report(result, title, command)
    for chart in result.charts:
        yield f"charts/{chart.key}.{chart_format}", charts.draw(chart, chart_format)
    yield "predictions.csv", predictions.csv_file(model, table, held_out=unseen)
    yield "tables.xlsx", workbook.with_all_rows(result, command, model, table, unseen)
