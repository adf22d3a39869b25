"""From a question to a running job, in three steps: table, columns, run."""

import hashlib
import secrets
from contextlib import suppress
from typing import Any

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import FileStorage

from riskmill.api.web.context import service
from riskmill.api.web.limits import content_of
from riskmill.api.web.pages import draft, form, pages
from riskmill.api.web.pages.blame import Blame, blame
from riskmill.core import methods
from riskmill.core.data import trends
from riskmill.core.errors import InputError, parse
from riskmill.core.evaluation.folds import Validation
from riskmill.core.jobs import Job, JobSpec
from riskmill.core.methods import Method
from riskmill.core.methods.settings_text import describe, typed
from riskmill.core.plans import seeded
from riskmill.core.result.messages import render, say
from riskmill.core.tables import Reading, Table
from riskmill.tracking import listing

RECENT_TABLES = 5


def _method() -> Method[Any]:
    return methods.find(request.args.get("method", next(iter(methods.REGISTRY))))


def _corrections() -> Reading:
    return parse(
        Reading, {field.name: request.form[field.name] for field in form.CORRECTIONS if request.form.get(field.name)}
    )


def _page(template: str, error: Blame | None, **context: Any) -> ResponseReturnValue:
    return render_template(template, error=error, method=_method(), **context), 422 if error else 200


@pages.get("/")
def home() -> str:
    table = service().store.dataset(request.args["table"]) if "table" in request.args else None
    return render_template("home.html", methods=methods.every(), table=table)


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
                dataset_id, _ = service().upload(render(say("pasted cells")) + ".txt", cells.encode(), reading)
            return redirect(url_for(".table", dataset_id=dataset_id, method=_method().name), 303)
        except InputError as refusal:
            error = blame(refusal)
    recent, _ = listing.find_uploads(service().store.engine, listing.Search(limit=RECENT_TABLES))
    return _page("upload.html", error, fields=form.CORRECTIONS, values=request.form, recent=recent)


@pages.route("/tables/<dataset_id>", methods=["GET", "POST"])
def table(dataset_id: str) -> ResponseReturnValue:
    dataset, error = service().store.dataset(dataset_id), None
    given = {name: "none" if value == [] else typed(value) for name, value in dataset.reading.items()}
    if request.method == "POST":
        try:
            if any(request.form.get(field.name, "") != given.get(field.name, "") for field in form.CORRECTIONS):
                dataset_id = _corrected(dataset_id, Reading(**dataset.reading))
            step = ".job_form" if "next" in request.form else ".table"
            return redirect(url_for(step, dataset_id=dataset_id, method=_method().name), 303)
        except InputError as refusal:
            error = blame(refusal)
    preview = service().table(dataset_id).preview()
    by_sheet = preview.reading.sheet in preview.sheets
    fields = [
        form.with_choices(each, preview.sheets) if by_sheet and each.name == "sheet" else each
        for each in form.CORRECTIONS
    ]
    context = {"dataset": dataset, "preview": preview, "fields": fields, "values": request.form or given}
    return _page("table.html", error, methods=methods.every(), **context)


def _corrected(dataset_id: str, before: Reading) -> str:
    """Read a table again, keeping its roles and orders of grades unless they no longer fit."""
    reading = _corrections()
    with suppress(InputError):
        return service().reread(
            dataset_id, reading.model_copy(update={"roles": before.roles, "grades": before.grades})
        )[0]
    return service().reread(dataset_id, reading)[0]


@pages.post("/tables/<dataset_id>/draft")
def keep_draft(dataset_id: str) -> ResponseReturnValue:
    draft.keep(dataset_id, service().table(dataset_id), _method(), request.form.to_dict())
    return "", 204


@pages.get("/tables/<dataset_id>/job")
def job_form(dataset_id: str) -> ResponseReturnValue:
    """Show the step Columns or Run, from the draft. `like` first makes an earlier job the draft."""
    method, current = _method(), service().table(dataset_id)
    if "like" in request.args:
        earlier = service().store.job(request.args["like"])
        values = form.from_spec(JobSpec(**earlier.spec), current, method) | {"name": earlier.name or ""}
        values["miss_cost"] = request.args.get("miss_cost", values["miss_cost"])
        draft.keep(dataset_id, current, method, values)
        return _go_to("settings", dataset_id)
    return _step(
        request.args.get("step") != "settings", dataset_id, draft.values_for(dataset_id, current, method), None
    )


@pages.post("/tables/<dataset_id>/job")
def new_job(dataset_id: str) -> ResponseReturnValue:
    """Keep the form, and go where its button says. The step that is not shown travels in hidden fields."""
    method, step, values = _method(), request.form.get("go", "columns"), request.form.to_dict()
    try:
        _take_files(values)
        if step in ("settings", "run"):
            dataset_id = _with_grades(dataset_id, values)
        if step == "settings":
            _check_columns(values, service().table(dataset_id), method)
        if step == "run":
            return redirect(url_for(".job", job_id=_submit(dataset_id, values)), 303)
        return _go_to(step, dataset_id)
    except InputError as refusal:
        error = _blame(refusal, values, service().table(dataset_id))
        return _step(error.is_about_columns, dataset_id, values, error)
    finally:
        draft.keep(dataset_id, service().table(dataset_id), method, values)


def _go_to(step: str, dataset_id: str) -> ResponseReturnValue:
    if step == "table":
        return redirect(url_for(".table", dataset_id=dataset_id, method=_method().name), 303)
    return redirect(url_for(".job_form", dataset_id=dataset_id, method=_method().name, step=step), 303)


def _blame(error: InputError, values: form.Values, current: Table) -> Blame:
    return blame(error, current, form.indicators_of(values, current, _method()))


def _take_files(values: form.Values) -> None:
    form.take_files(values, request.files, _method())
    if test := request.files.get("test"):
        values["validation.test"] = _upload_test(test)


def _with_grades(dataset_id: str, values: form.Values) -> str:
    """Return the id of the reading that has the typed orders of grades."""
    before = Reading(**service().store.dataset(dataset_id).reading)
    reading = form.with_grades(values, service().table(dataset_id), before)
    return dataset_id if reading == before else service().reread(dataset_id, reading)[0]


def _submit(dataset_id: str, values: form.Values) -> str:
    """The same form, sent twice from one showing of the page, makes one job."""
    spec, name = form.to_spec(values, service().table(dataset_id), _method()), values.get("name")
    sent = repr([values.get("once"), dataset_id, name, spec.model_dump(mode="json")])
    key = hashlib.sha256(sent.encode()).hexdigest() if values.get("once") else None
    return service().submit(dataset_id, spec, name, key).id


def _step(on_columns: bool, dataset_id: str, values: form.Values, error: Blame | None) -> ResponseReturnValue:
    method, current = _method(), service().table(dataset_id)
    hidden = {
        name: text
        for name, text in values.items()
        if name.startswith(form.WITH_COLUMNS) != on_columns and name not in draft.NOT_TYPED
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
        hidden=hidden | {"once": secrets.token_hex(8)},
        wants_target=form.wants_target(method),
        needs_target=_needs_target(method),
        indicators=form.indicators_of(values, current, method),
        votes=form.votes_of(values, current, method),
        target=next(iter(form.with_role(values, current, "target").values()), None),
        trends=_trends(values, current, method) if on_columns and method.takes_directions else {},
        settings=describe(method.settings),
        basic=form.basic_settings(method, has_target=bool(form.with_role(values, current, "target"))),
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
    has_target = bool(form.with_role(values, current, "target"))
    if _needs_target(method) and not (has_target or values.get("no_target") or form.votes_of(values, current, method)):
        raise InputError(say("Choose the column to predict."), "target")
    try:
        Job(current, form.to_spec(values, current, method))
    except InputError as error:
        if _blame(error, values, current).is_about_columns and (has_target or error.field != "target"):
            raise


def _needs_target(method: Method[Any]) -> bool:
    """Say whether to go on without a target must be the user's own choice."""
    return method.situations[0] == "outcomes"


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
