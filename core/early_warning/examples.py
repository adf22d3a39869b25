"""A generated table on which to try the method."""

import numpy as np
import pandas as pd

JOB = {"target": "quality_risk"}


def road_works() -> pd.DataFrame:
    """Return 90 synthetic road projects. Four management scores fall as quality risk rises; two are noise."""
    rng = np.random.default_rng(0)
    risk = rng.choice(3, 90, p=[0.45, 0.35, 0.2])
    gaps = {"materials": 13, "compaction": 15, "supervision": 10, "crew_training": 8, "paperwork": 0, "site_access": 0}
    scores = {name: (84 - gap * risk + rng.normal(0, 6, 90)).clip(0, 100).round() for name, gap in gaps.items()}
    labels = {"quality_risk": np.array(["low", "medium", "high"])[risk]}
    return pd.DataFrame({"project": [f"R{number:02}" for number in range(1, 91)]} | scores | labels)
