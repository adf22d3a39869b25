"""The decorator of every Numba kernel."""

import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit

from riskmill.core.numerics.digest import digest_of


def compiled(**options: Any) -> Callable[[Any], Any]:
    """Return a decorator that compiles a function with Numba's `options`, and keeps the code on disk if it can.

    Numba drops cached code only when the kernel's own file changes, although that code holds copies of the kernels
    and constants that it uses. It names its cache files after `__qualname__`, so a digest of the kernel's whole
    folder goes there. A kernel must therefore use nothing from another folder.
    """

    def decorate(function: Any) -> Any:
        function.__qualname__ += "_" + _digest(Path(inspect.getfile(function)).parent)
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # Numba found no folder that it may write to.
            return njit(nogil=True, **options)(function)

    return decorate


def cache_folder() -> Path | None:
    """Return where Numba keeps this folder's kernels, if it can keep any."""

    def nothing() -> None: ...

    path = compiled()(nothing).stats.cache_path
    return Path(path) if path else None


@cache
def _digest(folder: Path) -> str:
    """Digest a folder's sources, and this file, whose options shape the compiled code too."""
    return digest_of([Path(__file__), *sorted(folder.glob("*.py"))])
