"""A job's model in MLflow's format: its model.json, and this module as the loader. No pickle."""

import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from riskmill.core.scoring.model import Model


class _Loaded:
    def __init__(self, model: Model) -> None:
        self.model = model

    def predict(self, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        return self.model.predict(model_input)


def _load_pyfunc(path: str) -> _Loaded:
    """MLflow calls this by name."""
    return _Loaded(Model.load(path))


def save(model_file: Path, folder: Path) -> None:
    """Write the MLflow model of a model.json into a new folder."""
    import mlflow.pyfunc
    from mlflow.models import ModelSignature
    from mlflow.types.schema import AnyType, ColSpec, Schema

    model = Model.load(model_file)
    # As "double", MLflow would refuse a column of whole numbers. The model checks the cells itself.
    inputs = Schema([ColSpec(AnyType(), name) for name in model.encoder.names])
    kinds = {"f": "double", "i": "long"}
    scored = model.predict(model.encoder.blank_row())
    outputs = Schema([ColSpec(kinds.get(values.dtype.kind, "string"), str(name)) for name, values in scored.items()])
    warnings.filterwarnings("ignore", ".*input example was not provided")  # It would be a user's row.
    mlflow.pyfunc.save_model(
        folder,
        loader_module=__name__,
        data_path=str(model_file),
        signature=ModelSignature(inputs, outputs),
        pip_requirements=[f"riskmill=={version('riskmill')}"],
    )
