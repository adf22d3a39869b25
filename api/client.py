"""A Python client of the HTTP API."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import httpx

from riskmill.core.errors import InputError, RiskmillError
from riskmill.tracking.config import Config

Json = dict[str, Any]


class Client:
    """Talks to a running service.

    Parameters
    ----------
    url, token
        By default `RISKMILL_URL` and `RISKMILL_TOKEN`, or else those of a `riskmill up` in this folder.
    """

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        config = Config()
        self.url = (url or config.address).rstrip("/")
        if not (token := token or config.known_token()):
            raise InputError("No token is known. Set RISKMILL_TOKEN to the one in the service's sign-in link.")
        self._http = httpx.Client(
            base_url=f"{self.url}/api/v1", headers={"Authorization": f"Bearer {token}"}, timeout=300
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def upload(self, path: str | Path, **corrections: Any) -> Json:
        """Upload a table; the reply has its `id` and says how it was read. `corrections` are those of `read_table`."""
        file = (Path(path).name, Path(path).read_bytes())
        return self._send("POST", "/datasets", files={"file": file}, data={"reading": json.dumps(corrections)}).json()

    def reread(self, dataset: str, **corrections: Any) -> Json:
        """Read an uploaded file another way. The reply is a new table."""
        return self._send("POST", f"/datasets/{dataset}/reread", json=corrections).json()

    def submit(self, method: str, dataset: str, **options: Any) -> Json:
        """Start a job. `options` are the other fields of the request, such as `target` and `params`."""
        return self._send("POST", "/jobs", json={"method": method, "dataset": dataset, **options}).json()

    def job(self, job_id: str) -> Json:
        return self._send("GET", f"/jobs/{job_id}").json()

    def jobs(self, limit: int = 50, offset: int = 0) -> list[Json]:
        """List jobs, the newest first."""
        return self._send("GET", "/jobs", params={"limit": limit, "offset": offset}).json()["jobs"]

    def wait(
        self, job_id: str, timeout: float = float("inf"), report: Callable[[Json], None] = lambda job: None
    ) -> Json:
        """Return a job once it has ended, calling `report` with it meanwhile."""
        started = time.monotonic()
        while (job := self.job(job_id))["state"] in ("queued", "running"):
            report(job)
            if (waited := time.monotonic() - started) > timeout:
                raise TimeoutError(f"Job '{job_id}' is still {job['state']} after {timeout:g} s.")
            time.sleep(min(0.02 + waited / 20, 0.5))
        return job

    def cancel(self, job_id: str) -> Json:
        return self._send("POST", f"/jobs/{job_id}/cancel").json()

    def result(self, job_id: str) -> Json:
        return self._send("GET", f"/jobs/{job_id}/result").json()

    def download(self, job_id: str, name: str, **choice: int) -> bytes:
        """Fetch `model.json`, `report.html`, `tables.xlsx` or `predictions.csv`."""
        return self._send("GET", f"/jobs/{job_id}/{name}", params=choice).content

    def predict(self, job_id: str, rows: Sequence[Mapping[str, Any]], **choice: int) -> list[Json]:
        """Score rows with a job's default model, or with the one that `choice` selects, such as n_rules=5."""
        return self._send("POST", f"/jobs/{job_id}/predict", json={"rows": rows}, params=choice).json()["predictions"]

    def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        try:
            reply = self._http.request(method, path, **options)
        except httpx.TransportError as error:
            raise RiskmillError(
                f"No answer from {self.url} ({error}). Start `riskmill up`, or set RISKMILL_URL."
            ) from None
        if reply.is_success:
            return reply
        if reply.headers.get("Content-Type") != "application/problem+json":
            raise RiskmillError(f"{self.url} answered {reply.status_code} {reply.reason_phrase}.")
        problem = reply.json()
        raise (
            InputError(problem["detail"], problem.get("field"))
            if reply.is_client_error
            else RiskmillError(problem["detail"])
        )
