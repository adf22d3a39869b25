"""MATLAB's .mat files: variables that share a dimension become one table."""

import io
import math
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from riskmill.core.errors import InputError, unknown
from riskmill.core.result.messages import listing, say
from riskmill.core.tables import limits
from riskmill.core.tables.grid import Grid


def open_variables(content: bytes, wanted: str | None) -> tuple[Grid, list[str], list[str]]:
    """Return the grid, the names of all arrays and notes. `wanted` lists arrays, with commas between."""
    arrays = dict(_arrays(_load(content)))
    names = [name.strip() for name in wanted.split(",")] if wanted else list(arrays)
    for name in names:
        if name not in arrays:
            raise unknown(say("variable"), name, arrays, "sheet")
    if not names:
        raise InputError(
            say("The .mat file has no matrix. For a MATLAB table, use writetable to save a workbook."), "file"
        )
    # The samples lie along the largest variable's dimension that most others share, or else its longer one.
    shared = Counter(length for name in names if arrays[name].dtype != object for length in set(arrays[name].shape))
    samples = max(max((arrays[name] for name in names), key=np.size).shape, key=lambda n: (shared[n], n))
    parts = {name: arrays[name] for name in names if samples in arrays[name].shape}
    spare = {name: arrays[name] for name in names if name not in parts}
    header, columns = list[str](), list[list[Any]]()
    for name, array in parts.items():
        block = array.reshape(samples, -1) if len(array) == samples else array.T
        width = block.shape[1]
        titles = next((key for key, each in spare.items() if each.dtype == object and each.shape == (width,)), None)
        numbered = [f"{name}_{column}" for column in range(1, width + 1)] if width > 1 else [name]
        header += list(spare.pop(titles)) if titles else numbered
        columns += block.T.tolist()
    notes: list[str] = []
    if spare:
        notes.append(
            say("Left out {names}: the other variables have {count} samples.", names=listing(spare), count=samples)
        )
    return Grid.of_named(header, list(zip(*columns, strict=True))), list(arrays), notes


def _load(content: bytes) -> dict[str, Any]:
    from scipy.io import matlab

    try:
        cells = sum(math.prod(shape) for _, shape, _ in matlab.whosmat(io.BytesIO(content)))
        limits.check(say("cells"), cells, limits.MOST_OBJECT_CELLS)
        loaded = matlab.loadmat(io.BytesIO(content), simplify_cells=True)
        return {name: value for name, value in loaded.items() if not name.startswith("__")}
    except InputError:
        raise
    except NotImplementedError:
        raise InputError(
            say("This .mat file is in the v7.3 format. Save it again with save(..., '-v7')."), "file"
        ) from None
    except (matlab.MatReadError, OSError, ValueError, TypeError, IndexError, zlib.error) as error:
        raise InputError(say("The .mat file is cut off or damaged ({reason}).", reason=str(error)), "file") from None


def _arrays(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    """Yield vectors and matrices of numbers or text, looking inside structures."""
    for name, value in variables.items():
        if isinstance(value, Mapping):
            yield from _arrays(value, f"{prefix}{name}.")
        elif isinstance(value, np.ndarray) and value.ndim in (1, 2) and value.dtype.kind in "biufUO" and value.size:
            yield prefix + name, value.astype(object) if value.dtype.kind == "U" else value
