"""The shapes of the API's requests and replies."""

from typing import Annotated, Any, Literal, Union

from flask_openapi import FileStorage
from pydantic import BaseModel, Field, TypeAdapter, computed_field, create_model, field_validator
from werkzeug import datastructures

from riskmill.api import variants
from riskmill.core import methods
from riskmill.core.jobs import JobSpec
from riskmill.core.result.languages import Language
from riskmill.core.result.messages import Words
from riskmill.core.scoring.model import Prediction
from riskmill.core.tables import Preview, Reading
from riskmill.tracking import listing
from riskmill.tracking.store import JobRecord

MOST_ROWS_PER_REQUEST = 10_000
EXAMPLE = "example"
Id = Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]
AllowAbsent = Annotated[bool, Field(description="Score although a column is absent. Each row is then flagged.")]


class ById(BaseModel):
    id: Id


class ByMethod(BaseModel):
    method: str = Field(json_schema_extra={"enum": list(methods.REGISTRY)})


class ByChart(ById):
    key: Id
    extension: Literal["svg", "png"]


class Once(BaseModel):
    idempotency_key: str | None = Field(
        None, alias="Idempotency-Key", pattern=r"^[ -~]{0,200}$", description="Repeating it returns the same job."
    )


class Upload(BaseModel, extra="forbid"):
    file: FileStorage
    reading: Reading = Field(Reading(), description="Corrections, as a JSON object.", examples=[{}])


class RowsToScore(Upload):
    allow_absent: AllowAbsent = False
    queue: bool = Field(False, description="Answer at once with a job for the workers. The file is kept with it.")


class RowsToReview(RowsToScore):
    previous: FileStorage | None = Field(None, description="An earlier file of the same rows.")

    @field_validator("previous", mode="before")
    @classmethod
    def _is_a_file(cls, value: object) -> object:
        """Refuse text, which flask-openapi lets through for an optional file."""
        if not isinstance(value, datastructures.FileStorage):
            raise ValueError("send the earlier file as an upload, or leave the field out")
        return value


class ModelAndRows(RowsToScore):
    model: FileStorage


class Corrections(Reading, json_schema_extra={"examples": [{"missing": ["-999"]}]}):
    """Corrections to the way a file is read. Whatever is left out is found from the file."""


class Dataset(Preview):
    """An uploaded table."""

    id: str


class JobRequest(JobSpec):
    """A job to run on an uploaded table."""

    model_config = {"json_schema_extra": {"examples": [{"method": "brb", "dataset": EXAMPLE, "target": "leak_size"}]}}

    dataset: Id = Field(description=f"An uploaded table's id, or {EXAMPLE} for the method's synthetic example.")
    name: str | None = Field(None, max_length=200)
    # `Job` checks these against the named method, so the union serves the documentation alone.
    params: dict[str, Any] = Field({}, description="The settings of the method.")

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> Any:
        document = handler.resolve_ref_schema(handler(schema))
        settings: Any = Union[tuple(method.settings for method in methods.every())]  # noqa: UP007
        document["properties"]["params"] = handler(TypeAdapter(settings).core_schema)
        document["properties"]["method"]["enum"] = list(methods.REGISTRY)
        return document


class Labels(BaseModel, extra="forbid", json_schema_extra={"examples": [{"name": "January"}]}):
    name: str | None = Field(None, max_length=200)
    variant: Id | None = Field(None, description="The variant to serve by default; null for the job's own choice.")
    size: int | None = Field(None, ge=1, le=10_000, description="The same, as the size of a point of the front.")


class Registration(BaseModel, extra="forbid", json_schema_extra={"examples": [{"name": "leaks"}]}):
    name: str = Field(max_length=200, description="A name that is in the registry already gets a new version.")


class Spoken(BaseModel):
    language: Language = Field("en", description="That of messages, results and files.")


class JobQuery(Spoken, listing.JobSearch):
    pass


class Datasets(BaseModel):
    datasets: list[listing.Upload]
    total: int = Field(description="How many match, on all pages.")


class JobStatus(JobRecord):
    """A job and how far it has come."""

    @computed_field(description="The size of its `variant`, if that is a point of a front.")  # type: ignore[prop-decorator]
    @property
    def size(self) -> int | None:
        return variants.size_of(self)


class Jobs(BaseModel):
    jobs: list[JobStatus]
    total: int = Field(description="How many match, on all pages.")


class JobDetail(JobStatus):
    workers: dict[str, int] = Field(description="The units that each worker process has finished.")


_selectors: dict[str, Any] = {
    method.selector: (
        int | None,
        Field(None, ge=1, le=10_000, description=f"That point of a {method.name} front."),
    )
    for method in methods.every()
    if method.selector
}
_Selectors: Any = create_model("Selectors", **_selectors)


class VariantChoice(_Selectors, Spoken, extra="forbid"):
    """Selects one of a job's variants instead of the one that it serves."""

    variant: Id | None = Field(None, description="The id of one of the result's `variants`.")

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True, exclude={"language"})


_ROWS = {"examples": [{"rows": [{"flow_difference": -5, "pressure_difference": 0}]}]}


class Rows(BaseModel, extra="forbid", json_schema_extra=_ROWS):
    """Rows to score. The example suits the job that the example of POST /jobs starts."""

    rows: list[dict[str, Any]] = Field(min_length=1, max_length=MOST_ROWS_PER_REQUEST)
    allow_absent: AllowAbsent = False


class Predictions(BaseModel):
    predictions: list[Prediction]
    notices: list[Words] = Field(description="Says so if the rows have drifted from the training table.")
