"""A generated table on which to try the method."""

import numpy as np
import pandas as pd

JOB = {"target": "markup_percent"}


def bids() -> pd.DataFrame:
    """Return 80 synthetic bids. Eight ratings reflect three hidden factors, which set the mark-up."""
    rng = np.random.default_rng(0)
    danger, rivalry, hunger = rng.normal(size=(3, 80))
    factors = {
        "complexity": danger,
        "site_risk": danger,
        "payment_risk": 0.7 * danger,
        "competitors": rivalry,
        "market_slump": 0.7 * rivalry + 0.4 * hunger,
        "need_for_work": hunger,
        "idle_equipment": hunger,
        "project_size": 0.4 * danger - 0.4 * rivalry,
    }
    ratings = {
        name: (5.5 + 1.6 * factor + rng.normal(0, 0.6, 80)).clip(1, 10).round(1) for name, factor in factors.items()
    }
    markup = 7 * np.exp(0.25 * danger - 0.3 * np.tanh(rivalry) - 0.15 * hunger + rng.normal(0, 0.04, 80))
    return pd.DataFrame(
        {"bid": [f"B{number:02}" for number in range(1, 81)]} | ratings | {"markup_percent": markup.round(2)}
    )
