"""The part of the core that a model needs for scoring, as an archive to be logged with it.

The copy is a package named after its contents. So models of different methods and releases can share a process,
with each other and with an installed riskmill.
"""

import ast
import io
import sys
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import packages_distributions, version
from pathlib import Path

import riskmill.core
from riskmill.core.methods.registry import REFERENCES, REGISTRY
from riskmill.core.numerics.digest import digest_of

_CORE, _ROOT = "riskmill.core", Path(riskmill.core.__file__).parent
_METHODS = REGISTRY | REFERENCES
_distributions = cache(packages_distributions)


@dataclass(frozen=True)
class Code:
    """A package as a zip file, and the pinned distributions that it imports."""

    package: str
    archive: bytes
    requirements: list[str]


@cache
def code_for(methods: frozenset[str]) -> Code:
    """Collect what loading a model of these methods imports. Names that are no method's are ignored."""
    waiting = {f"{_CORE}.scoring.model", *(_METHODS[name] for name in methods & _METHODS.keys())}
    seen: set[str] = set()
    while waiting:
        seen.add(module := waiting.pop())
        if source := _source_of(module):
            waiting |= {module.rpartition(".")[0], *_imported_by(source)} - seen
    sources = sorted(filter(None, map(_source_of, seen)))
    package = f"riskmill_{digest_of(sources)}"
    others = {module.partition(".")[0] for module in seen} - {"riskmill", *sys.stdlib_module_names}
    names = sorted({name.lower() for module in others for name in _distributions()[module]})
    return Code(package, _zipped(sources, package), [f"{name}=={version(name)}" for name in names])


def _source_of(module: str) -> Path | None:
    if not f"{module}.".startswith(f"{_CORE}."):
        return None
    place = _ROOT.joinpath(*module.split(".")[2:])
    # Names are compared as text, since `Model` would open model.py where the file system ignores case.
    return next((path for path in (place / "__init__.py", Path(f"{place}.py")) if str(path) in _all_sources()), None)


@cache
def _all_sources() -> set[str]:
    return set(map(str, _ROOT.rglob("*.py")))


@cache
def _imported_by(source: Path) -> set[str]:
    return set(_imports(ast.parse(source.read_bytes())))


def _imports(node: ast.AST) -> Iterator[str]:
    """Name what is imported at once, by a statement or through the registry. Scoring imports nothing later."""
    match node:
        case ast.Import(names):
            yield from (each.name for each in names)
        case ast.ImportFrom(str(module), names):
            yield from (module, *(f"{module}.{each.name}" for each in names))
        case ast.Call(ast.Attribute(ast.Name("methods"), "find"), [ast.Constant(str(name))]):
            yield _METHODS[name]
        case ast.FunctionDef():
            return
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _imports(child)


def _zipped(sources: list[Path], package: str) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sources:
            archive.writestr(path.relative_to(_ROOT).as_posix(), path.read_text("utf-8").replace(_CORE, package))
    return content.getvalue()
