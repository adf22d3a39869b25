"""What a method must bring, and the registry of methods."""

from riskmill.core.methods.contract import Example, Fit, HeldOut, Method, Variant
from riskmill.core.methods.predictor import Predictor, Scores, nearest_grade
from riskmill.core.methods.registry import REFERENCES, REGISTRY, every, find

__all__ = [
    "REFERENCES",
    "REGISTRY",
    "Example",
    "Fit",
    "HeldOut",
    "Method",
    "Predictor",
    "Scores",
    "Variant",
    "every",
    "find",
    "nearest_grade",
]
