"""From a question to a running job, in three steps: table, columns, run."""

from contextlib import suppress
from typing import Any

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import FileStorage

from riskmill.api.settings_text import describe, typed
from riskmill.api.web.context import service
from riskmill.api.web.limits import content_of
from riskmill.api.web.pages import form, pages
from riskmill.core import methods
from riskmill.core.data import trends
from riskmill.core.errors import InputError, parse
from riskmill.core.evaluation.folds import Validation
from riskmill.core.jobs import Job, JobSpec
from riskmill.core.methods import Method
from riskmill.core.plans import seeded
from riskmill.core.result.messages import say
from riskmill.core.tables import Reading, Table

_ABOUT_COLUMNS = ("target", "indicators", "directions", "grades")
_SHOWN_WITH_COLUMNS = ("role.", "direction.", "band.", "grades.")


def _method() -> Method[Any]:
    return methods.find(request.args.get("method", next(iter(methods.REGISTRY))))


def _corrections() -> Reading:
    return parse(
        Reading, {field.name: request.form[field.name] for field in form.CORRECTIONS if request.form.get(field.name)}
    )


def _page(template: str, error: InputError | None, **context: Any) -> ResponseReturnValue:
    return render_template(template, error=error, method=_method(), **context), 422 if error else 200


@pages.get("/")
def home() -> str:
    return render_template("home.html", methods=methods.every())


@pages.post("/examples/<method>")
def example(method: str) -> ResponseReturnValue:
    return redirect(url_for(".job", job_id=service().submit(*service().upload_example(method)).id), 303)


@pages.route("/start", methods=["GET", "POST"])
def upload() -> ResponseReturnValue:
    error = None
    if request.method == "POST":
        try:
            file, cells = request.files.get("file"), request.form.get("cells", "")
            if not file and not cells.strip():
                raise InputError(say("Choose a file, or paste some cells."), "file")
            reading = _corrections()
            if file:
                dataset_id, _ = service().upload(file.filename or "", content_of(file, reading), reading)
            else:
                dataset_id, _ = service().upload("pasted cells.txt", cells.encode(), reading)
            return redirect(url_for(".table", dataset_id=dataset_id, method=_method().name), 303)
        except InputError as refusal:
            error = refusal
    return _page("upload.html", error, fields=form.CORRECTIONS, values=request.form)


@pages.route("/tables/<dataset_id>", methods=["GET", "POST"])
def table(dataset_id: str) -> ResponseReturnValue:
    dataset, error = service().store.dataset(dataset_id), None
    given = {name: "none" if value == [] else typed(value) for name, value in dataset.reading.items()}
    if request.method == "POST":
        try:
            if any(request.form.get(field.name, "") != given.get(field.name, "") for field in form.CORRECTIONS):
                dataset_id, _ = service().reread(dataset_id, _corrections())
            step = ".new_job" if "next" in request.form else ".table"
            return redirect(url_for(step, dataset_id=dataset_id, method=_method().name), 303)
        except InputError as refusal:
            error = refusal
    preview = service().table(dataset_id).preview()
    by_sheet = preview.reading.sheet in preview.sheets
    fields = [
        form.with_choices(each, preview.sheets) if by_sheet and each.name == "sheet" else each
        for each in form.CORRECTIONS
    ]
    return _page("table.html", error, dataset=dataset, preview=preview, fields=fields, values=request.form or given)


@pages.route("/tables/<dataset_id>/job", methods=["GET", "POST"])
def new_job(dataset_id: str) -> ResponseReturnValue:
    """Steps two and three share one form; the step that is not shown travels in hidden fields."""
    method, current, error = _method(), service().table(dataset_id), None
    step, values = request.form.get("go", "columns"), request.form.to_dict()
    if request.method == "GET" and "like" in request.args:
        earlier = service().store.job(request.args["like"])
        step, values = "settings", form.from_spec(JobSpec(**earlier.spec), current, method)
        values["miss_cost"] = request.args.get("miss_cost", values["miss_cost"])
    elif request.method == "GET":
        values = form.suggested(current, method)
    else:
        try:
            values, before = (
                form.with_files(values, request.files, method),
                Reading(**service().store.dataset(dataset_id).reading),
            )
            if (reading := form.with_grades(values, current, before)) != before:
                dataset_id, _ = service().reread(dataset_id, reading)
                current = service().table(dataset_id)
            if test := request.files.get("test"):
                values["validation.test"] = _upload_test(test)
            if step == "run":
                job = service().submit(dataset_id, form.to_spec(values, current, method), values.get("name"))
                return redirect(url_for(".job", job_id=job.id), 303)
            if step == "settings":
                _check_columns(values, current, method)
        except InputError as refusal:
            error, step = refusal, "columns" if (refusal.field or "").split(".")[0] in _ABOUT_COLUMNS else "settings"

    on_columns = step == "columns"
    hidden = {
        k: v
        for k, v in values.items()
        if k.startswith(_SHOWN_WITH_COLUMNS) != on_columns and k not in ("go", "csrf_token")
    }
    validation = [
        form.with_choices(each, list(current.frame)) if each.name == "group" else each for each in describe(Validation)
    ]
    return _page(
        "columns.html" if on_columns else "settings.html",
        error,
        dataset=service().store.dataset(dataset_id),
        preview=current.preview(),
        methods=methods.every(),
        values=values,
        hidden=hidden,
        indicators=form.indicators_of(values, current, method),
        votes=form.votes_of(values, current, method),
        target=next(iter(form.with_role(values, current, "target").values()), None),
        trends=_trends(values, current, method) if on_columns and method.takes_directions else {},
        settings=describe(method.settings),
        validation=[each for each in validation if each.name != "test"],
        about_target=form.ABOUT_TARGET,
        about_rows=form.ABOUT_ROWS,
        test_name=values.get("validation.test") and service().table_name(values["validation.test"]),
    )


def _upload_test(file: FileStorage) -> str:
    try:
        return service().upload(file.filename or "", content_of(file), Reading())[0]
    except InputError as error:
        raise InputError(error.message, "validation.test") from None


def _check_columns(values: form.Values, current: Table, method: Method[Any]) -> None:
    """Raise what is wrong with the columns. The settings to come may yet stand in for a target."""
    try:
        Job(current, form.to_spec(values, current, method))
    except InputError as error:
        awaits_settings = error.field == "target" and not form.with_role(values, current, "target")
        if (error.field or "").split(".")[0] in _ABOUT_COLUMNS and not awaits_settings:
            raise


def _trends(values: form.Values, current: Table, method: Method[Any]) -> dict[str, str]:
    """Return the directions that the rows clearly show, as a hint."""
    with suppress(InputError):
        training = Job(
            current, form.to_spec({k: v for k, v in values.items() if k.startswith("role.")}, current, method)
        ).training
        if training.target and training.frame.shape[1] <= 200:
            X, y = training.sample(trends.MOST_ROWS, seeded(0))
            found = zip(training.encoder.indicators, trends.clear_trends(training.encoder.fill(X), y), strict=True)
            return {each.name: "higher" if trend > 0 else "lower" for each, trend in found if trend and each.ordered}
    return {}
