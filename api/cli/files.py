"""The files that `riskmill run` writes."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from riskmill.core.jobs.finished import MODEL, RESULT, Finished
from riskmill.core.report import charts, html, spreadsheets, word, workbook
from riskmill.core.result.languages import speaking
from riskmill.core.tables import Table


def files_of(
    finished: Finished, variant: str | None, table: Table, title: str, command: str, chart_format: str
) -> dict[str, bytes]:
    """Return one variant's files by their names. A long table's rows are written while the reports are drawn."""
    result, model, unseen = finished.result(variant), finished.model(variant), finished.unseen(variant)
    with speaking("en"):
        files = {MODEL: model.model_dump_json().encode()}
    with ThreadPoolExecutor(2) as pool:
        book = pool.submit(copy_context().run, workbook.with_all_rows, result, command, model, table, unseen)
        rows = pool.submit(copy_context().run, lambda: spreadsheets.csv_file(model.annotate(table, held_out=unseen)))
        return files | {
            RESULT: result.model_dump_json().encode(),
            "report.html": html.report(result, title, command),
            "report.docx": word.report(result, title, command),
            **{f"charts/{each.key}.{chart_format}": charts.draw(each, chart_format) for each in result.charts},
            "tables.xlsx": book.result(),
            "predictions.csv": rows.result(),
        }
