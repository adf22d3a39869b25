"""Registering a job's logged model under a name."""

import re
from contextlib import suppress

from pydantic import BaseModel, Field

from riskmill.core.errors import InputError, RiskmillError
from riskmill.core.result.messages import say
from riskmill.tracking.mlflow_rest import Absent, Refused, Rest, Taken
from riskmill.tracking.mlflow_server import MODEL_TAG, VARIANT_TAG

# MLflow refuses the first two. It takes the others, but then cannot read the version's URI.
_NOT_IN_NAMES = re.compile(r"[/:?#]")


class NotLogged(RiskmillError):
    """MLflow does not hold the job's model, or not yet."""


class Registered(BaseModel):
    """A version in MLflow's model registry."""

    name: str
    version: int
    uri: str = Field(description="What MLflow loads and serves it by.")


def suggested_name(title: str) -> str:
    return _NOT_IN_NAMES.sub("_", title)[:200]


def register(rest: Rest, run_id: str | None, variant: str, name: str) -> Registered:
    """Add the run's model, which must be this variant, as the next version of `name`, unless it is one already."""
    if not name.strip(".") or _NOT_IN_NAMES.search(name):
        raise InputError(say("Give the model a name, with no /, :, ? or # in it."), "name")
    model_id = _logged_model(rest, run_id, variant)
    source = f"models:/{model_id}"
    versions = rest.get("model-versions/search", filter=f"run_id = '{run_id}'").get("model_versions", [])
    version = next((each for each in versions if (each["name"], each["source"]) == (name, source)), None)
    if version is None:
        try:
            with suppress(Taken):
                rest.post("registered-models/create", name=name)
            fields = {"name": name, "source": source, "run_id": run_id, "model_id": model_id}
            version = rest.post("model-versions/create", **fields)["model_version"]
        except Refused as refusal:
            raise InputError(say("MLflow refused it: {reason}", reason=refusal.message), "name") from None
    return Registered(name=name, version=version["version"], uri=f"models:/{name}/{version['version']}")


def _logged_model(rest: Rest, run_id: str | None, variant: str) -> str:
    run = None
    with suppress(Absent):
        run = rest.get("runs/get", run_id=run_id)["run"] if run_id else None
    if run and run["info"]["lifecycle_stage"] == "deleted":
        raise NotLogged(say("The job's run was deleted in MLflow. Restore it there first."))
    tags = {tag["key"]: tag["value"] for tag in run["data"]["tags"]} if run else {}
    if MODEL_TAG not in tags or tags.get(VARIANT_TAG) != variant:
        raise NotLogged(tags.get("error") or say("MLflow has not received this model yet. Try again in a few seconds."))
    try:
        rest.get(f"logged-models/{tags[MODEL_TAG]}")
    except Absent:
        raise NotLogged(say("The job's model was deleted in MLflow. Run the job again.")) from None
    return tags[MODEL_TAG]
