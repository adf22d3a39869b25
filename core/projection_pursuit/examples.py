"""A generated table on which to try the method."""

import numpy as np
import pandas as pd

JOB = {"directions": {"*": "higher", "warning_hours": "lower"}}


def floods() -> pd.DataFrame:
    """Return 48 synthetic floods, whose losses grow together with a hidden severity."""
    rng = np.random.default_rng(0)
    severity = rng.normal(size=48)

    def loss(typical: float, spread: float) -> np.ndarray:
        return (typical * np.exp(spread * severity + rng.normal(0, 0.35, 48))).round(1)

    columns = {
        "area_km2": loss(900, 0.8),
        "people_thousands": loss(120, 1),
        "loss_millions": loss(45, 1.2),
        "warning_hours": loss(18, -0.3),
    }
    return pd.DataFrame({"flood": [f"F{number:02}" for number in range(1, 49)]} | columns)
