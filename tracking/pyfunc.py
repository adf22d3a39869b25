"""A job's model in MLflow's format: its model.json, the code that scores with it, and a loader. No pickle."""

import re
import shutil
import tempfile
import warnings
from pathlib import Path

from riskmill.core.scoring.model import Model
from riskmill.tracking import pyfunc_loader
from riskmill.tracking.pyfunc_code import code_for

LOADER = "riskmill_loader"


def _load_pyfunc(path: str) -> pyfunc_loader.Loaded:
    """MLflow calls this by name, for models of earlier releases, which carry no code."""
    return pyfunc_loader.Loaded(Model.load(path))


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
    # A model may hold those of other methods.
    code = code_for(frozenset(re.findall(r'"method":"([^"]+)"', model.model_dump_json())))
    with tempfile.TemporaryDirectory() as scratch:
        loader, archive = Path(scratch, f"{LOADER}.py"), Path(scratch, f"{code.package}.zip")
        shutil.copyfile(pyfunc_loader.__file__, loader)
        archive.write_bytes(code.archive)
        mlflow.pyfunc.save_model(
            folder,
            loader_module=LOADER,
            data_path=str(model_file),
            code_paths=[str(loader), str(archive)],
            signature=ModelSignature(inputs, outputs),
            pip_requirements=code.requirements,
        )
