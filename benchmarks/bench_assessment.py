"""Assessment: TOPSIS against pymcdm, and a million rows through each interface."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from servers import Stack, eventually
from timing import header, row, timed, wall

from riskmill import core

ENDS = [0, 50, 60, 70, 80, 100]
ESTIMATORS = {
    "spa": core.SPAGrader,
    "fuzzy": core.FuzzyGrader,
    "cloud": core.CloudGrader,
    "topsis": core.TOPSISRanker,
    "grey": core.GreyRanker,
}


def scores(rows, width=12):
    rng = np.random.default_rng(rows)
    return (rng.uniform(42, 88, (rows, 1)) + rng.normal(0, 9, (rows, width))).clip(1, 100).round(1)


def race(rows, width, source):
    from pymcdm import methods, weights

    X, signs = scores(rows, width), np.resize([1, -1], width)
    peer_weights = {
        "equal": lambda: weights.equal_weights(X),
        "entropy": lambda: weights.entropy_weights(X),
        "critic": lambda: weights.critic_weights(X * signs),
    }[source]
    directions = ["higher" if sign > 0 else "lower" for sign in signs]
    ranker, repeats = core.TOPSISRanker(weights=source, entropy="shares", directions=directions), 1 + 20_000 // rows
    ours, found = timed(lambda: ranker.fit(X).predict(X), repeats)
    theirs, expected = timed(lambda: methods.TOPSIS()(X, peer_weights(), signs), repeats)
    row(f"{rows:,} x {width}", source, ours, theirs, theirs / ours, float(np.abs(found - expected).max()))


def run(*arguments):
    """Return the seconds until `riskmill run` prints its conclusion, and until it ends."""
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", "riskmill.api", "run", *arguments], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        answered = time.perf_counter() - started
        process.communicate()
    assert process.returncode == 0
    return answered, time.perf_counter() - started


def interfaces(folder):
    X, path = scores(1_000_000), folder / "scores.csv"
    pd.DataFrame(X).add_prefix("x").to_csv(path, index=False)
    boundaries = f"--param=boundaries={ENDS}"
    header(
        "1,000,000 x 12, wall s",
        "estimator",
        "command, to its answer",
        "and all its files",
        "HTTP job",
        "its predictions.csv",
    )
    commands = {name: run(name, path, boundaries, f"--out={folder / 'out'}") for name in ESTIMATORS}
    with Stack(folder) as stack:
        client = stack.client
        dataset = client.upload(path)["id"]
        for name, estimator in ESTIMATORS.items():
            alone, _ = wall(lambda estimator=estimator: estimator(ENDS).fit(X).predict(X))
            request = {"method": name, "dataset": dataset, "params": {"boundaries": ENDS}}
            queued, job = wall(lambda request=request: client.wait(client.submit(**request)["id"]))
            eventually(lambda: not client.workers()["mlflow_backlog"])
            download, _ = wall(lambda job=job: client.download(job["id"], "predictions.csv"))
            row(name, alone, *commands[name], queued, download)


def main():
    header("rows", "weights", "riskmill CPU s", "pymcdm", "ratio", "largest difference")
    for rows, width in ((1_000, 12), (10_000, 12), (1_000, 100), (300_000, 12)):
        for source in ("equal", "entropy", "critic"):
            race(rows, width, source)
    with tempfile.TemporaryDirectory() as name:
        interfaces(Path(name))
