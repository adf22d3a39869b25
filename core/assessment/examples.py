"""Synthetic tables for assessment."""

import numpy as np
import pandas as pd

from riskmill.core.methods import Example
from riskmill.core.result.messages import say
from riskmill.core.weighting.settings import PAPER_BOUNDARIES

PAPER_WEIGHTS = [0.042, 0.069, 0.079, 0.093, 0.173, 0.057, 0.087, 0.035, 0.082, 0.092, 0.135, 0.057]
_TUNNEL_SYSTEM = [
    ["criterion", "indicator", "weight", "low", "moderate", "high", "very high"],
    ["geology", "rock strength", "0.20", "≥60", "30~60", "15~30", "<15"],
    ["geology", "fault width", "0.15", "<2", "2~5", "5~10", "≥10"],
    ["water", "inflow", "0.20", "<25", "25~75", "75~150", "≥150"],
    ["water", "pressure", "0.10", "<0.3", "0.3~0.8", "0.8~1.5", "≥1.5"],
    ["works", "span", "0.15", "<9", "9~14", "14~18", "≥18"],
    ["works", "supervision", "0.20", "85~100", "70~85", "55~70", "0~55"],
]


def equipment(rows: int = 60) -> pd.DataFrame:
    """Return projects in the shape of the set pair paper's case. Their scores scatter around a level of their own."""
    rng = np.random.default_rng(0)
    scores = rng.uniform(42, 88, (rows, 1)) + rng.normal(0, 6, (rows, 12))
    table = pd.DataFrame(scores.clip(0, 100).round(1), columns=[f"E{number}" for number in range(1, 13)])
    table.insert(0, "project", [f"P{number:02}" for number in range(1, rows + 1)])
    return table


def tunnels(rows: int = 24) -> pd.DataFrame:
    """Return sections of a tunnel, with two indicators for each of three criteria."""
    rng = np.random.default_rng(1)
    by_criterion = rng.uniform(0.15, 0.85, (rows, 1)) + rng.normal(0, 0.15, (rows, 3))
    risk = (by_criterion.repeat(2, axis=1) + rng.normal(0, 0.08, (rows, 6))).clip(0, 1)
    safest, riskiest = np.array([[90, 1, 10, 0.15, 7, 98], [8, 16, 260, 2.4, 22, 45]])
    table = pd.DataFrame(
        (safest * (riskiest / safest) ** risk).round(2), columns=[row[1] for row in _TUNNEL_SYSTEM[1:]]
    )
    table.insert(0, "section", [f"section {number}" for number in range(1, rows + 1)])
    return table


EQUIPMENT = Example(
    say("Equipment development"), equipment, {"params": {"boundaries": PAPER_BOUNDARIES, "weights": PAPER_WEIGHTS}}
)
TUNNELS = Example(say("Tunnel sections"), tunnels, {"params": {"system": _TUNNEL_SYSTEM}})
TUNNELS_UNBOUNDED = Example(
    say("Tunnel sections"),
    tunnels,
    {"directions": {"*": "higher", "rock strength": "lower", "supervision": "lower"}, "params": {"weights": "critic"}},
)
