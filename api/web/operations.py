"""The part of the API that is for whoever runs the service."""

from typing import Literal

from flask import Response
from pydantic import BaseModel

from riskmill.api.web.context import service
from riskmill.api.web.replies import V1, api, as_json, file_of
from riskmill.tracking import health as store_health
from riskmill.tracking import presence


class Health(BaseModel):
    status: Literal["ok"] = "ok"


@api.get("/healthz", responses={200: Health}, security=[{}])
def health() -> Response:
    """Answer 200 while tables and jobs are accepted, and else 503"""
    store_health.check(service().store.engine)
    return as_json(Health())


@api.get(f"{V1}/workers", responses={200: presence.Overview})
def workers() -> Response:
    """See who is alive, what each runs, and the depth of the queue"""
    return as_json(presence.overview(service().store.engine))


@api.get("/metrics", responses=file_of("text/plain"))
def metrics() -> Response:
    """Get the same figures for Prometheus"""
    now = presence.overview(service().store.engine)
    roles = [process.role for process in now.processes]
    gauges: dict[str, tuple[str, dict[str, int]]] = {
        "jobs": ("Stored jobs.", {f'{{state="{state}"}}': count for state, count in now.jobs.items()}),
        "processes": ("Live processes.", {f'{{role="{role}"}}': roles.count(role) for role in ("worker", "sweeper")}),
        "units_running": ("Units being worked on.", {"": sum(bool(process.job) for process in now.processes)}),
        "units_waiting": ("Units ready and not yet claimed.", {"": now.units_waiting}),
        "mlflow_backlog": ("Jobs whose latest state has not reached MLflow.", {"": now.mlflow_backlog}),
    }
    lines = []
    for name, (meaning, samples) in gauges.items():
        lines += [f"# HELP riskmill_{name} {meaning}", f"# TYPE riskmill_{name} gauge"]
        lines += [f"riskmill_{name}{labels} {value}" for labels, value in samples.items()]
    return Response("\n".join(lines) + "\n", content_type="text/plain; version=0.0.4; charset=utf-8")
