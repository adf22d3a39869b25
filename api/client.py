"""A Python client of the HTTP API."""

import json
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

import httpx

from riskmill.core.errors import InputError, RiskmillError
from riskmill.core.result.languages import Language
from riskmill.core.result.messages import say
from riskmill.tracking.config import Config

Json = dict[str, Any]


class Client:
    """Talks to a running service.

    Parameters
    ----------
    url, token
        By default `RISKMILL_URL` and `RISKMILL_TOKEN`, or else those of a `riskmill up` in this folder.
    language
        Of messages, results and files: en or zh. By default `RISKMILL_LANGUAGE`, or else English.
    """

    def __init__(self, url: str | None = None, token: str | None = None, language: Language | None = None) -> None:
        config = Config()
        self.url = (url or config.address).rstrip("/")
        if not (token := token or config.known_token()):
            raise InputError(say("No token is known. Set RISKMILL_TOKEN to the one in the service's sign-in link."))
        address = httpx.URL(self.url)
        # A system proxy cannot reach this machine's own service, and without TLS it would see the token.
        is_direct = address.scheme != "https" or address.host in ("localhost", "127.0.0.1", "::1")
        self._http = httpx.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {token}"},
            params={"language": language} if (language := language or config.language) else {},
            timeout=300,
            transport=httpx.HTTPTransport() if is_direct else None,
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
        """Read an uploaded file another way. The reply has that reading's `id`."""
        return self._send("POST", f"/datasets/{dataset}/reread", json=corrections).json()

    def submit(self, method: str, dataset: str, key: str | None = None, **options: Any) -> Json:
        """Start a job. `options` are the request's other fields; a repeated `key` gives the same job."""
        request = {"method": method, "dataset": dataset, **options}
        return self._send("POST", "/jobs", json=request, headers={"Idempotency-Key": key} if key else {}).json()

    def example(self, method: str) -> Json:
        """Start a method on its synthetic example."""
        return self._send("POST", f"/examples/{method}").json()

    def rerun(self, job_id: str, **changes: Any) -> Json:
        """Start a job again with some fields changed. `params` and `validation` are merged into the old ones."""
        old = self.job(job_id)
        if "params" not in old["spec"]:
            raise InputError(say("Job '{id}' only applied a model. Send the file to be scored again.", id=job_id))
        merged = {name: old["spec"][name] | changes.get(name, {}) for name in ("params", "validation")}
        return self.submit(dataset=old["dataset"], **old["spec"] | changes | merged)

    def job(self, job_id: str) -> Json:
        return self._send("GET", f"/jobs/{job_id}").json()

    def jobs(self, limit: int = 50, offset: int = 0, **wanted: str) -> list[Json]:
        """List jobs, the newest first. `search`, `state`, `method` and `dataset` narrow the list."""
        return self._send("GET", "/jobs", params={"limit": limit, "offset": offset, **wanted}).json()["jobs"]

    def tables(self, limit: int = 50, offset: int = 0, search: str = "") -> list[Json]:
        """List uploaded tables, the newest first."""
        wanted = {"limit": limit, "offset": offset, "search": search}
        return self._send("GET", "/datasets", params=wanted).json()["datasets"]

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

    def label(self, job_id: str, **labels: Any) -> Json:
        """Set a job's `name`, or the `variant` (or the `size` of the point of a front) that it serves by default."""
        return self._send("PATCH", f"/jobs/{job_id}", json=labels).json()

    def register(self, job_id: str, name: str) -> Json:
        """Put the model that a job serves into MLflow's registry. The reply has its `version` and `uri`."""
        return self._send("POST", f"/jobs/{job_id}/register", json={"name": name}).json()

    def delete(self, job_id: str) -> None:
        """Delete a job and its MLflow run."""
        self._send("DELETE", f"/jobs/{job_id}")

    def delete_table(self, dataset: str) -> None:
        """Delete an upload with all its readings, their jobs and their MLflow runs."""
        self._send("DELETE", f"/datasets/{dataset}")

    def workers(self) -> Json:
        """Say who is alive, what each runs, and how deep the queue is."""
        return self._send("GET", "/workers").json()

    def result(self, job_id: str, **choice: int | str) -> Json:
        """Fetch a job's result. Here and below, `choice` selects a variant: variant="ridge", or n_rules=5."""
        return self._send("GET", f"/jobs/{job_id}/result", params=choice).json()

    def download(self, job_id: str, name: str, **choice: int | str) -> bytes:
        """Fetch `model.json`, `report.html`, `report.docx`, `tables.xlsx`, `predictions.csv` or `charts/KEY.png`."""
        return self._send("GET", f"/jobs/{job_id}/{name}", params=choice).content

    def predict(
        self, job_id: str, rows: Sequence[Mapping[str, Any]], allow_absent: bool = False, **choice: int | str
    ) -> list[Json]:
        """Score rows with a job's model. Warns of drift."""
        cells = [{name: None if cell != cell else cell for name, cell in row.items()} for row in rows]
        reply = self._send(
            "POST", f"/jobs/{job_id}/predict", json={"rows": cells, "allow_absent": allow_absent}, params=choice
        ).json()
        for notice in reply["notices"]:
            warnings.warn(notice, stacklevel=2)
        return reply["predictions"]

    def score(
        self,
        model: str | Path,
        path: str | Path,
        reading: Json | None = None,
        allow_absent: bool = False,
        **choice: int | str,
    ) -> tuple[bytes, list[str]]:
        """Score a file with a job's id or a model.json. Return its rows and results as CSV, and notices."""
        files = {"file": Path(path).read_bytes()}
        data = {"reading": json.dumps(reading or {}), "allow_absent": json.dumps(allow_absent)}
        if Path(model).is_file():
            reply = self._send("POST", "/score", files=files | {"model": Path(model).read_bytes()}, data=data)
        else:
            reply = self._send("POST", f"/jobs/{model}/score", files=files, data=data, params=choice)
        return reply.content, list(map(unquote, reply.headers.get_list("Riskmill-Notice", split_commas=True)))

    def queue_scoring(
        self,
        job_id: str,
        path: str | Path,
        review: bool = False,
        previous: str | Path | None = None,
        reading: Json | None = None,
        allow_absent: bool = False,
        **choice: int | str,
    ) -> Json:
        """Have the workers score or review a file. Once that job ends, download `predictions.csv` or `review`."""
        given = {name: Path(each) for name, each in (("file", path), ("previous", previous)) if each}
        files = {name: (each.name, each.read_bytes()) for name, each in given.items()}
        data = {"reading": json.dumps(reading or {}), "allow_absent": json.dumps(allow_absent), "queue": "true"}
        action = "review" if review else "score"
        return self._send("POST", f"/jobs/{job_id}/{action}", files=files, data=data, params=choice).json()

    def review(
        self,
        job_id: str,
        path: str | Path,
        previous: str | Path | None = None,
        reading: Json | None = None,
        allow_absent: bool = False,
        **choice: int | str,
    ) -> Json:
        """Check a job's model on a later file, and list what changed since a `previous` one."""
        files = {name: Path(each).read_bytes() for name, each in (("file", path), ("previous", previous)) if each}
        data = {"reading": json.dumps(reading or {}), "allow_absent": json.dumps(allow_absent)}
        return self._send("POST", f"/jobs/{job_id}/review", files=files, data=data, params=choice).json()

    def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        try:
            reply = self._http.request(method, path, **options)
        except httpx.TransportError as error:
            raise RiskmillError(
                say(
                    "No answer from {url} ({error}). Start `riskmill up`, or set RISKMILL_URL.",
                    url=self.url,
                    error=error,
                )
            ) from None
        if reply.is_success:
            return reply
        if reply.headers.get("Content-Type") != "application/problem+json":
            raise RiskmillError(
                say(
                    "{url} answered {status_code} {reason_phrase}.",
                    url=self.url,
                    status_code=reply.status_code,
                    reason_phrase=reply.reason_phrase,
                )
            )
        problem = reply.json()
        raise (
            InputError(problem["detail"], problem.get("field"))
            if reply.is_client_error
            else RiskmillError(problem["detail"])
        )
