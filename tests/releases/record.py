"""Records what the installed riskmill stores, as a zip file that later releases must open.

At each release, run `PYTHONPATH=tests python tests/releases/record.py tests/releases/COMMIT.zip`.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from servers import RISKMILL, Stack, eventually

QUICK = {"effort": 0.2, "n_rules": [3, 5]}
ORDERED = ["depth", "load", "wear"]
JOBS = {
    "brb": ("brb", {"target": "loss", "params": QUICK}),
    "brb graded": ("brb", {"target": "risk", "indicators": ORDERED, "params": QUICK}),
    "spa": ("spa", {"indicators": ORDERED, "params": {"judgements": [[1, 3, 5], ["1/3", 1, 2], ["1/5", "1/2", 1]]}}),
    "rs-lssvm": ("rs-lssvm", {"target": "loss", "params": {"Cs": [1, 10], "sig2s": [2, 20], "refine": False}}),
    "projection-pursuit": ("projection-pursuit", {"indicators": ORDERED, "directions": {"*": "higher"}}),
    "early-warning": ("early-warning", {"target": "risk", "indicators": [*ORDERED, "土质"]}),
    "pca-ann": ("pca-ann", {"target": "loss"}),
    "compare to ridge": ("compare", {"target": "cost", "indicators": ORDERED, "params": {"methods": ["pca-ann"]}}),
    "compare to forest": ("compare", {"target": "alarm", "indicators": ORDERED, "params": {"methods": ["spa"]}}),
}


def sites():
    """Return 40 synthetic sites, with a category, grades, a gap and two rows without a loss."""
    rng = np.random.default_rng(0)
    depth, load, wear = rng.uniform(0, 100, 40).round(1), rng.uniform(0, 10, 40).round(2), rng.integers(3, size=40)
    loss = (depth / 20 + load**2 / 30 + wear + rng.normal(0, 0.3, 40)).round(2)
    table = pd.DataFrame(
        {
            "site": [f"S{number:02}" for number in range(40)],
            "depth": depth,
            "load": load,
            "wear": np.array(["低", "中", "高"])[wear],
            "土质": rng.choice(["砂", "黏", "岩"], 40),
            "cost": (depth + 5 * load + rng.normal(0, 3, 40)).round(1),
            "alarm": 9.0 * (abs(depth - 50) > 25) + rng.normal(0, 0.1, 40).round(2),
            "risk": pd.qcut(loss, 3, ["low", "medium", "high"]),
            "loss": loss,
        }
    )
    table.loc[3, "load"] = table.loc[[38, 39], "loss"] = np.nan
    return table


def record(folder):
    """Return the files of the archive, by name."""
    sites().to_csv(folder / "sites.csv", index=False)
    files, ids = {"sites.csv": (folder / "sites.csv").read_bytes()}, {}
    with Stack(folder, workers=1) as stack:
        client = stack.client
        upload = client.upload(folder / "sites.csv")["id"]
        reading = client.reread(upload, roles={"cost": "label", "alarm": "label", "risk": "label"})["id"]
        for name, (method, fields) in JOBS.items():
            table = upload if "indicators" in fields else reading
            job = client.submit(method, table, name=name, validation={"folds": 3}, **fields)
            ids[name] = client.wait(job["id"])["id"]
        run_id = stack.finished_run(ids["brb"])["info"]["run_id"]
        client.label(ids["brb"], size=3)
        for name, job_id in ids.items():
            for file in ("model.json", "predictions.csv", "result"):
                files[f"{name}/{file}"] = client.download(job_id, file)

        os.environ.update(MLFLOW_TRACKING_URI=f"{stack.url}/mlflow", MLFLOW_TRACKING_TOKEN=stack.token)
        import mlflow

        model_id = mlflow.get_run(run_id).data.tags["riskmill.model"]
        logged = Path(mlflow.artifacts.download_artifacts(f"models:/{model_id}", dst_path=folder / "logged"))
        files |= {
            f"mlflow/{path.relative_to(logged)}": path.read_bytes() for path in logged.rglob("*") if path.is_file()
        }
        scored = mlflow.pyfunc.load_model(logged).predict(pd.read_csv(folder / "sites.csv"))
        files["mlflow.csv"] = scored.to_csv(index=False).encode()

        second_upload = client.upload(folder / "sites.csv")["id"]
        slow = {"target": "loss", "indicators": ORDERED, "params": {"effort": 2}, "validation": {"folds": 2}}
        ids["cancelled"] = client.cancel(client.submit("brb", second_upload, **slow)["id"])["id"]
        ids["unfinished"] = client.submit("brb", second_upload, **slow)["id"]
        eventually(lambda: client.job(ids["unfinished"])["progress"])
        os.killpg(stack.part("worker").pid, signal.SIGKILL)
        files["jobs.json"] = json.dumps({name: client.job(job_id) for name, job_id in ids.items()}).encode()
    subprocess.run([*RISKMILL, "backup", folder / "backup.db", f"--data-dir={folder}/data"], check=True)
    stored = [folder / "backup.db", *folder.glob("data/riskmill.db*")]
    return files | {path.name: path.read_bytes() for path in stored if not path.name.endswith("-shm")}


if __name__ == "__main__":
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    with tempfile.TemporaryDirectory() as scratch:
        contents = record(Path(scratch))
    with zipfile.ZipFile(sys.argv[1], "w", zipfile.ZIP_LZMA) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
