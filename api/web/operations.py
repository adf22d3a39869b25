"""The part of the API that is for whoever runs the service."""

from dataclasses import dataclass
from typing import Literal

from flask import Response
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from pydantic import BaseModel

from riskmill.api.web.context import service
from riskmill.api.web.replies import V1, api, as_json, file_of
from riskmill.tracking import health as store_health
from riskmill.tracking import presence


class Health(BaseModel):
    status: Literal["ok"] = "ok"


@dataclass
class _Snapshot:
    """Figures in the shape of one of Prometheus's collectors."""

    gauges: list[GaugeMetricFamily]

    def collect(self) -> list[GaugeMetricFamily]:
        return self.gauges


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
    jobs = GaugeMetricFamily("riskmill_jobs", "Stored jobs.", labels=["state"])
    for state, count in now.jobs.items():
        jobs.add_metric([state], count)
    processes = GaugeMetricFamily("riskmill_processes", "Live processes.", labels=["role"])
    for role in ("worker", "sweeper"):
        processes.add_metric([role], roles.count(role))
    gauges = [
        jobs,
        processes,
        GaugeMetricFamily("riskmill_units_running", "Units being worked on.", sum(bool(p.job) for p in now.processes)),
        GaugeMetricFamily("riskmill_units_waiting", "Units ready and not yet claimed.", now.units_waiting),
        GaugeMetricFamily(
            "riskmill_mlflow_backlog", "Jobs whose latest state has not reached MLflow.", now.mlflow_backlog
        ),
    ]
    return Response(generate_latest(_Snapshot(gauges)), content_type="text/plain; version=0.0.4; charset=utf-8")
