"""Loads a riskmill model with the code that it carries. A copy of this file is logged with each model."""

import sys
import tempfile
import zipfile
from importlib import import_module
from pathlib import Path
from typing import Any

_unpacked: dict[str, tempfile.TemporaryDirectory[str]] = {}
"""The folder of each package, kept until the process ends."""


class Loaded:
    def __init__(self, model: Any) -> None:
        self.model = model

    def predict(self, model_input: Any, params: Any = None) -> Any:
        return self.model.predict(model_input)


def _load_pyfunc(path: str) -> Loaded:
    """MLflow calls this by name, with the path of the model.json."""
    (archive,) = (Path(path).parents[1] / "code").glob("*.zip")
    package = archive.stem
    if package not in _unpacked:  # Numba's kernels need their sources as files.
        folder = tempfile.TemporaryDirectory(prefix="riskmill-")
        with zipfile.ZipFile(archive) as files:
            files.extractall(Path(folder.name, package))
        sys.path.append(folder.name)
        _unpacked[package] = folder
    return Loaded(import_module(f"{package}.scoring.model").Model.load(path))
