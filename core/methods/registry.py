"""The methods, by their public names. Each is imported when it is first asked for."""

from importlib import import_module
from typing import Any

from riskmill.core.errors import unknown
from riskmill.core.methods.contract import Method
from riskmill.core.result.messages import say

REGISTRY = {
    "brb": "riskmill.core.brb.method",
    "spa": "riskmill.core.spa.method",
    "fuzzy": "riskmill.core.fuzzy.method",
    "cloud": "riskmill.core.cloud.method",
    "topsis": "riskmill.core.topsis.method",
    "grey": "riskmill.core.grey.method",
    "rs-lssvm": "riskmill.core.rs_lssvm.method",
    "projection-pursuit": "riskmill.core.projection_pursuit.method",
    "early-warning": "riskmill.core.early_warning.method",
    "pca-ann": "riskmill.core.pca_ann.method",
    "compare": "riskmill.core.compare.method",
}
REFERENCES = {
    "ridge": "riskmill.core.compare.ridge",
    "logistic": "riskmill.core.compare.logistic",
    "forest": "riskmill.core.compare.forest",
    "boosting": "riskmill.core.compare.boosting",
    "blend": "riskmill.core.compare.blend",
}
"""Yardsticks that `compare` runs, and its blend. They are not jobs of their own, but a model may be one of them."""


def find(name: str, references: bool = False) -> Method[Any]:
    """Load a method by its public name."""
    modules = REGISTRY | REFERENCES if references else REGISTRY
    if name not in modules:
        raise unknown(say("method"), name, REGISTRY, "method")
    return import_module(modules[name]).METHOD


def every() -> list[Method[Any]]:
    """Load all methods."""
    return [find(name) for name in REGISTRY]
