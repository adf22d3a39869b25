"""What holds for any method."""

import json
import os
import subprocess
from io import BytesIO

import numpy as np
import openpyxl
import pandas as pd
import pytest
from jobs import job_for, run
from servers import RISKMILL

from riskmill.core import Model, methods, plans
from riskmill.core.report import html
from riskmill.core.report.workbook import workbook

QUICK = {"brb": {"effort": 0.05}, "compare": {"settings": {"brb": {"effort": 0.05}}}}


def awkward(rows, graded):
    """Gaps, categories, grades, a near-constant, a rare grade, repeated rows and names that are not ASCII."""
    rng = np.random.default_rng(rows)
    table = pd.DataFrame({"深度 (m)": rng.normal(5, 2, rows).round(1), "prediction x": rng.integers(3, size=rows)})
    table["level"], table["rare"] = np.resize(["低", "高", "中"], rows), np.arange(rows) == 1
    table["y"] = (
        np.resize(["high", *["low", "mid"] * rows], rows) if graded else table["深度 (m)"] + rng.normal(size=rows)
    )
    table.loc[2, "深度 (m)"], table.loc[3, "level"] = None, None
    return pd.concat([table, table[:1], table[1:3].assign(y=None)])


@pytest.mark.parametrize("name", methods.REGISTRY)
def test_the_example_runs_and_its_model_is_plain_json(name):
    example = methods.find(name).example
    table, job = example.make(), job_for(name, example.make(), folds=3, **example.job)
    # Every output passes through storage, as it does between workers.
    outcome = plans.drive(job.plan(), lambda current: [plans.unpack(plans.pack(unit())) for unit in current.units])
    files = outcome.files()
    assert all(np.isfinite(list(json.loads(files["result.json"])["metrics"].values())))
    assert outcome.result.summary[0][:12] in html.report(outcome.result, "<b>", "").decode()
    book = openpyxl.load_workbook(BytesIO(workbook(outcome.result)))
    assert book.sheetnames == ["summary", *(sheet.key for sheet in outcome.result.tables), "for programs"]
    for sheet in outcome.result.tables:
        header, *rows = book[sheet.key].values
        assert list(header) == sheet.columns
        assert [[cell or None for cell in row] for row in rows] == [
            [pytest.approx(cell, rel=1e-14) if cell and isinstance(cell, float) else cell or None for cell in row]
            for row in sheet.rows
        ]
    model = Model.model_validate_json(files["model.json"])
    together = outcome.model.predict(table)
    pd.testing.assert_frame_equal(
        pd.concat([model.predict(table.iloc[[row], ::-1]) for row in range(5)]), together[:5], check_exact=True
    )
    assert [row.prediction for row in model.explain(table)] == together["prediction"].tolist()


@pytest.mark.parametrize("name", [name for name in methods.REGISTRY if "outcomes" in methods.find(name).situations])
@pytest.mark.parametrize(("rows", "graded"), [(5, False), (6, True), (40, True)])
def test_awkward_tables(name, rows, graded):
    table = awkward(rows, graded).assign(soil=lambda t: np.resize(["clay", "sand", "rock"], len(t)))
    result = run(name, table, target="y", folds=5, params=QUICK.get(name, {})).result
    assert all(np.isfinite(list(result.metrics.values())))
    assert len(next(sheet for sheet in result.tables if sheet.key == "scored").rows) == 2


@pytest.mark.parametrize(
    ("name", "options"),
    [("brb", ["--target=leak_size", "--param=effort=2"]), ("early-warning", ["--direction=higher"])],
)
def test_the_run_that_compiles_the_kernels_gives_the_result_of_later_runs(name, options, leaks, tmp_path):
    command = [*RISKMILL, "run", name, leaks, "--folds=0", *options]
    for out in ("compiled", "cached"):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        subprocess.run([*command, f"--out={tmp_path / out}"], env=environment, check=True)
    assert (tmp_path / "compiled/result.json").read_bytes() == (tmp_path / "cached/result.json").read_bytes()
