"""Every method through the estimator, the command line and HTTP, with validation off (wall time)."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from servers import RISKMILL, Stack, eventually
from timing import header, row, wall

from riskmill import core

SIZES = (300, 10_000, 100_000)
# By method: an estimator, and the job that does the same.
CASES = {
    "brb": (core.BRBRegressor, {"target": "y"}),
    "spa": (core.SPAGrader, {}),
    "rs-lssvm": (core.LSSVMRegressorCV, {"target": "y"}),
    "projection-pursuit": (core.ProjectionPursuitRisk, {"target": "y"}),
    "early-warning": (lambda: core.MaxEntropyClustering(4), {"directions": "higher", "params": {"levels": 4}}),
    "pca-ann": (core.PCANetworkRegressor, {"target": "y"}),
}


def table(rows):
    """Twelve correlated scores and a target that bends."""
    rng = np.random.default_rng(rows)
    X = rng.normal(size=(rows, 3)) @ np.random.default_rng(1).uniform(0, 0.7, (3, 12)) + rng.normal(0, 0.6, (rows, 12))
    y = np.tanh(X[:, 0] + X[:, 1]) + 0.2 * X[:, 2] * X[:, 3] + rng.normal(0, 0.2, rows)
    return pd.DataFrame(X.round(3)).add_prefix("x").assign(y=y.round(3))


def command(*arguments, **environment):
    """Return a command's wall time and peak memory in MB."""
    # A child inherits its parent's peak, so a small process in between starts it.
    relay = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    seconds, output = wall(
        lambda: subprocess.check_output(
            [sys.executable, "-c", relay, *RISKMILL, *arguments], env=os.environ | environment
        )
    )
    return seconds, int(output) // 1024


def options_for(fields, out):
    words = [f"--param={name}={value}" for name, value in fields.get("params", {}).items()]
    words += [f"--direction={fields['directions']}"] if "directions" in fields else []
    return [*words, "--target=y" if "target" in fields else "--role=y=label", "--folds=0", f"--out={out}"]


def methods(stack, folder):
    header(
        "method",
        "rows",
        "estimator s",
        "command s",
        "its peak MB",
        "HTTP job s",
        "report s",
        "workbook s",
        "score all s",
        "one row ms",
    )
    for method, (estimator, fields) in CASES.items():
        for rows in SIZES:
            frame, path, client = table(rows), folder / f"{rows}.csv", stack.client
            X, y = frame.iloc[:, :-1], frame["y"]
            if rows == SIZES[0]:
                estimator().fit(X[:40], y[:40])
            alone, _ = wall(lambda estimator=estimator, X=X, y=y: estimator().fit(X, y))
            run = command("run", method, path, *options_for(fields, folder / "out"))
            dataset = client.upload(path, roles={} if "target" in fields else {"y": "label"})["id"]
            request = {"method": method, "dataset": dataset, "validation": {"folds": 0}, **fields}
            queued, job = wall(lambda client=client, request=request: client.wait(client.submit(**request)["id"]))
            eventually(lambda client=client: not client.workers()["mlflow_backlog"])
            row(method, f"{rows:,}", alone, *run, queued, *afterwards(stack, job["id"], path, X))


def afterwards(stack, job_id, path, X):
    client, one = stack.client, X[:1].to_dict("records")
    files = [wall(lambda name=name: client.download(job_id, name))[0] for name in ("report.html", "tables.xlsx")]
    single = np.median([wall(lambda: client.predict(job_id, one))[0] for _ in range(40)])
    return *files, wall(lambda: client.score(job_id, path))[0], 1000 * float(single)


def the_rest(stack, folder):
    header("step", "s")
    client, path = stack.client, folder / f"{SIZES[-1]}.csv"
    seconds, dataset = wall(lambda: client.upload(path))
    row("upload, 100,000 rows", seconds)
    job = client.wait(client.submit("pca-ann", dataset["id"], target="y", validation={"folds": 0})["id"])
    for words, url in (
        ("result page", ""),
        ("page of its rows, first sort", "/tables/rows?sort=3"),
        ("next page", "/tables/rows?sort=3&page=1"),
    ):
        row(
            f"{words}, 100,000 rows",
            wall(lambda url=url: stack.http.get(f"/jobs/{job['id']}{url}").raise_for_status())[0],
        )
    small = client.upload(folder / f"{SIZES[0]}.csv")["id"]
    row(
        "compare, 300 rows, 5 folds, HTTP",
        wall(lambda: client.wait(client.submit("compare", small, target="y")["id"]))[0],
    )
    eventually(lambda: not client.workers()["mlflow_backlog"])
    row("riskmill --help", min(command("--help")[0] for _ in range(5)))
    row("riskmill predict, 100,000 rows", command("predict", folder / "out/model.json", path)[0])
    row("riskmill compile, with an empty cache", command("compile", NUMBA_CACHE_DIR=str(folder / "cache"))[0])
    row("the same again", command("compile", NUMBA_CACHE_DIR=str(folder / "cache"))[0])


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for rows in SIZES:
            table(rows).to_csv(folder / f"{rows}.csv", index=False)
        with Stack(folder) as stack:
            methods(stack, folder)
            the_rest(stack, folder)
        started = time.perf_counter()
        with Stack(folder):
            row("riskmill up, until jobs are accepted", time.perf_counter() - started)
