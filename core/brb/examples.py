"""Generated tables on which to try the method."""

import numpy as np
import pandas as pd


def pipeline() -> pd.DataFrame:
    """Return 400 synthetic readings of a pipeline, about a third of them during a leak."""
    rng = np.random.default_rng(0)
    leak = np.where(rng.random(400) < 0.35, rng.uniform(0.5, 8, 400), 0)
    return pd.DataFrame(
        {
            "flow_difference": (-1.1 * leak + rng.normal(0, 0.4, 400)).round(2),
            "pressure_difference": (-0.003 * np.sqrt(leak) + rng.normal(0, 0.002, 400)).round(4),
            "leak_size": leak.round(2),
        }
    )
