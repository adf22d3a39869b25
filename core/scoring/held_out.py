"""What was said of each labelled row by the model of the fold that had not seen it."""

import io

import numpy as np
import pandas as pd

from riskmill.core.evaluation.kinds import AnyKind
from riskmill.core.methods.contract import Answers
from riskmill.core.result.messages import render, say
from riskmill.core.scoring import marks

LABELS = {
    "fold": say("fold"),
    "held_out_grade": say("held-out grade"),
    "held_out_probability": say("held-out probability"),
    "held_out_plausible": say("held-out plausible"),
    "held_out_prediction": say("held-out prediction"),
    "held_out_low": say("held-out low"),
    "held_out_high": say("held-out high"),
}


def answers_by_row(kind: AnyKind, answers: Answers, folds: np.ndarray, places: pd.Index) -> pd.DataFrame:
    columns = kind.columns(answers)
    if plausible := kind.plausible(answers):
        columns["plausible"] = list(map(render, marks.in_words(plausible.items(), len(folds))))
    named = {"fold": pd.array(folds + 1, "Int16")} | {f"held_out_{name}": values for name, values in columns.items()}
    return pd.DataFrame({key: named[key] for key in LABELS if key in named}, places).dropna(axis=1, how="all")


def packed(frame: pd.DataFrame) -> bytes:
    return frame.to_parquet(compression="zstd", index=True)


def unpacked(content: bytes) -> pd.DataFrame:
    return pd.read_parquet(io.BytesIO(content))
