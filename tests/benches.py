"""The web application in this process."""

from io import BytesIO

from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from riskmill.api.web.app import create_app
from riskmill.core.jobs.version import code_version
from riskmill.tracking.leases import Leases
from riskmill.workers.steps import Steps
from riskmill.workers.worker import Worker


class Bench:
    """The web application with a worker that runs only when told to."""

    def __init__(self, config):
        self.config, self.app = config, create_app(config)
        self.service = self.app.extensions["riskmill"]
        self.store, self.broker = self.service.store, self.service.broker
        self.leases = Leases(self.store.engine, code_version(), 30)
        self.http = self.app.test_client()
        self.http.environ_base["HTTP_AUTHORIZATION"] = "Bearer secret"

    def upload(self, path, **form):
        fields = {"file": FileStorage(BytesIO(path.read_bytes()), path.name), **form}
        boundary, body = encode_multipart(fields, boundary="riskmill-boundary")
        return self.http.post("/api/v1/datasets", data=body, content_type=f"multipart/form-data; boundary={boundary}")

    def submit(self, path, **fields):
        request = {"method": "brb", "dataset": self.upload(path).json["id"], "target": "leak_size"}
        return self.http.post("/api/v1/jobs", json=request | fields)

    def worker(self, publish=lambda *_: None):
        """Return a new worker that computes in this process."""
        steps = Steps(self.store.engine)
        return Worker("bench", self.leases, lambda claim, _: steps.take(claim), publish)

    def finish(self, job_id):
        """Run the job to its end, each turn on a new worker that must replay the plan."""
        while not self.store.job(job_id).state.ended:
            self.worker().work(job_id)
        return self.store.job(job_id)
