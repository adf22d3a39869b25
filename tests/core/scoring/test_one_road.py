"""A row gets one answer, however it reaches the model."""

import csv
import io
import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from jobs import ASSESSING, case, job_for, run, sheet

from riskmill.core import InputError, Model, methods
from riskmill.core.report.spreadsheets import csv_bytes
from riskmill.core.tables import Reading, read, read_file, read_row
from riskmill.tracking import pyfunc

ROWS = 60
QUICK = {"brb": {"effort": 0.05}, "compare": {"methods": "spa"}, "rs-lssvm": {"refine": False}}
ANSWER = ["prediction", "drivers", "flags"]


def awkward_cells():
    """Every cell as a person typed it."""
    rng = np.random.default_rng(0)
    columns = {
        "account": [f"{number:07}" for number in rng.integers(10**5, size=ROWS)],
        "depth": rng.choice(["-1", "-1.0", "", "<0.5", ">90", *map(repr, rng.uniform(1, 80, 20).tolist())], ROWS),
        "mass": [f"{mass} kg" for mass in rng.integers(5, 50, ROWS)],
        "share": [f"{share}%" for share in rng.integers(1, 99, ROWS)],
        "cost": [f"{cost:,}" for cost in rng.integers(900, 5_000, ROWS)],
        "level": rng.choice(["-9999", *map(str, range(20))], ROWS),
        "kind": rng.choice(["01", "02", "A3", "10%", "-1"], ROWS),
        "zone": rng.choice(["EU", "NA", "APAC"], ROWS),
        "wear": rng.choice(["低", "中", "高", "NA"], ROWS),
        "amount": [f"{amount:.2f}" for amount in rng.integers(100, size=ROWS) / 2],
    }
    table = pd.DataFrame(columns)
    table["loss"] = table["mass"].str[:-3].astype(int) + 9 * (table["kind"] == "02") + rng.integers(5, size=ROWS)
    return table.astype(str)


CELLS = awkward_cells()


def as_csv(cells):
    return cells.to_csv(index=False).encode()


@cache
def trained(method):
    """Return the stored model, and the answers in the job's own table."""
    used = ["depth", "mass", "share", "cost", "level", "wear"]
    fields = {"indicators": used} if method in ASSESSING else {"indicators": [*used, "kind", "zone"], "target": "loss"}
    options = {"reading": {"missing": ["-1"]}, "params": QUICK.get(method, {}), "folds": 2, **fields}
    outcome = run(method, CELLS, **options)
    own = outcome.model.annotate(job_for(method, CELLS, **options).table)
    listed = sheet(outcome, "rows").set_index("row").sort_index()
    assert listed["prediction"].tolist() == own["prediction"].tolist()
    assert listed["account"].tolist() == CELLS["account"].tolist()
    return Model.parse(outcome.files()["model.json"]), own.reset_index(drop=True)


def answers(frame):
    return frame[ANSWER].to_numpy().tolist()


def as_workbook(cells):
    """Save as a spreadsheet does, which turns whatever it can into a number."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, "strings_to_numbers": True}) as book:
        page = book.add_worksheet()
        for number, row in enumerate([list(cells), *cells.to_numpy().tolist()]):
            page.write_row(number, 0, row)
    return content.getvalue()


@pytest.mark.parametrize("method", methods.REGISTRY)
@settings(max_examples=12)
@given(st.lists(st.integers(0, ROWS - 1), min_size=1, max_size=15), st.permutations(list(CELLS)))
def test_a_row_gets_its_jobs_answer_on_every_road(method, rows, columns):
    model, own = trained(method)
    batch, expected = CELLS.iloc[rows][columns], answers(own.iloc[rows])
    records = json.loads(batch.to_json(orient="records"))
    roads = {
        "file": read(as_csv(batch), wanted=model.encoder.names),
        "JSON file": read(json.dumps(records).encode()),
        "JSON rows": pd.DataFrame(records),
        "pandas": pd.read_csv(io.BytesIO(as_csv(batch)), keep_default_na=False, na_values=[""]),
    }
    for road, given_rows in roads.items():
        assert answers(model.predict(given_rows)) == expected, road
    assert answers(model.predict(read_row(records[0]))) == expected[:1]
    assert [row.prediction for row in model.explain(roads["JSON rows"])] == [row[0] for row in expected]
    from_workbook = model.predict(read(as_workbook(batch), wanted=model.encoder.names))
    assert from_workbook["prediction"].tolist() == pytest.approx([row[0] for row in expected], rel=1e-9)
    assert from_workbook["flags"].tolist() == [row[2] for row in expected]


@pytest.mark.filterwarnings("ignore:.*Any type hint")
@pytest.mark.parametrize("method", methods.REGISTRY)
def test_mlflow_gives_the_same_answers(method, tmp_path):
    import mlflow.pyfunc

    model, own = trained(method)
    (tmp_path / "model.json").write_text(model.model_dump_json(), encoding="utf-8")
    pyfunc.save(tmp_path / "model.json", tmp_path / "logged")
    loaded = mlflow.pyfunc.load_model(str(tmp_path / "logged"))
    assert "riskmill" not in (tmp_path / "logged/requirements.txt").read_text()
    assert answers(loaded.predict(CELLS[model.encoder.names])) == answers(own)


@pytest.mark.parametrize("copies", [1, 400])
def test_unused_columns_come_back_as_written_at_any_size(copies):
    model, own = trained("pca-ann")
    cells = pd.concat([CELLS] * copies, ignore_index=True).assign(postcode="10001", card="1", note="NA")
    cells.loc[len(cells) - 1, ["postcode", "card", "note"]] = ["00501", "9000000000000000123", "1.230"]
    header, *rows = csv.reader(io.StringIO(csv_bytes(model.annotate(read(as_csv(cells)))).decode()))
    scored, unused = pd.DataFrame(rows, columns=header), ["account", "amount", "loss", "postcode", "card", "note"]
    assert scored[unused].equals(cells[unused])
    assert scored["prediction"].astype(float).tolist() == own["prediction"].tolist() * copies


@pytest.mark.parametrize(("name", "missing"), [("missing_code", ["-999"]), ("missing_code", []), ("codes", [])])
def test_the_cases_get_their_jobs_values(name, missing):
    job = {"target": "loss", "reading": {"missing": missing}}
    outcome = run("rs-lssvm", case(f"{name}_train"), **job)
    own = sheet(outcome, "rows").set_index("site")
    new = outcome.model.annotate(read_file(case(f"{name}_new"))).set_index("site")
    assert answers(new) == answers(own.loc[new.index])
    assert set(new["flags"]) == ({"", "load is missing"} if name == "missing_code" else {""})


def test_a_code_that_training_never_met_is_missing_unless_it_is_said_to_be_a_value():
    model, _ = trained("pca-ann")
    row = CELLS.iloc[0].to_dict() | {"depth": "5", "level": "3", "wear": "低", "kind": "01", "mass": "9999"}
    assert model.predict(read_row(row))["flags"].item() == "mass is missing"
    as_value = read_row(row, Reading(not_missing=["9999"]))
    assert model.predict(as_value)["flags"].item() == "mass is outside the training range"


@pytest.mark.parametrize(
    ("cell", "words"),
    [({"mass": "5 t"}, "unit of the other cells"), ({"share": 45}, "lacks the %"), ({"level": "5%"}, "Remove it")],
)
def test_a_cell_in_another_unit_is_refused(cell, words):
    with pytest.raises(InputError, match=words):
        trained("pca-ann")[0].predict(CELLS[:1].assign(**cell))


def test_a_model_remembers_the_decimal_mark_and_a_file_may_prove_another():
    rows = "".join(f"{n},{n % 7}25;{n}.{n:03};{n % 5},5\n" for n in range(1, 12))
    model = run("pca-ann", f"small;large;y\n{rows}", target="y").model

    def values(rows):
        return model.read(rows).frame.to_numpy().tolist()

    assert values(read_row({"small": "1,125", "large": "2.002"})) == [[1.125, 2002]]
    assert values(read_row({"small": "1.125", "large": "2002"})) == [[1.125, 2002]]
    assert values(pd.DataFrame({"small": [1.125], "large": [2.002]}, dtype=object)) == [[1.125, 2.002]]
    assert values(read(b'small,large\n0.5,"2,002"\n')) == [[0.5, 2002]]


def test_a_cell_is_read_the_same_whatever_stands_beside_it():
    rows = "".join(f'{"0.02L" if n % 3 else n / 8},"{n},250",{n % 5}\n' for n in range(1, 12))
    model = run("pca-ann", f"ammonia,loan,y\n{rows}", target="y").model
    roads = [
        read_row({"ammonia": "0.02L", "loan": "1,250"}),
        pd.DataFrame({"ammonia": ["0.02L"], "loan": ["1,250"]}),
        read(b'ammonia,loan,floors,rate\n0.02L,"1,250","1,2",0.5\n'),
    ]
    assert [model.read(rows).frame.to_numpy().tolist() for rows in roads] == [[[0.01, 1250]]] * 3


def test_an_absent_column_is_refused_with_an_offer():
    model, _ = trained("pca-ann")
    table = read(as_csv(CELLS.drop(columns="mass")))
    with pytest.raises(InputError, match="score without it") as refusal:
        model.read(table)
    rows = model.read(table, allow_absent=True)
    assert refusal.value.field == "allow_absent"
    assert rows.notices == ["Scored without 'mass', so the stated error does not hold."]
    assert model.annotate(table, rows)["flags"].str.contains("mass is missing").all()
    with pytest.raises(InputError, match="Rename the columns"):
        model.read(pd.DataFrame({"other": [1]}), allow_absent=True)


@pytest.mark.parametrize("method", ["projection-pursuit", "brb"])
def test_the_order_of_the_rows_does_not_order_the_categories(method):
    table = pd.DataFrame({"soil": list("pqrs") * 6, "x": np.sin(range(24)), "y": [0.1, 0.1, 0.1, 0.7] * 6})
    jobs = (job_for(method, table.sample(frac=1, random_state=seed), target="y") for seed in range(4))
    assert {tuple(job.training.encoder.indicators[0].categories) for job in jobs} == {tuple("pqrs")}


def test_exported_rules_carry_their_categories_and_bands():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"soil": rng.choice(["sand", "clay", "07", "peat"], 80), "ph": rng.uniform(4, 10, 80)})
    table["y"] = table["soil"].map({"sand": 0, "clay": 3, "07": 1, "peat": 2}) + abs(table["ph"] - 7)
    outcome = run("brb", table, target="y", directions={"ph": "away 7"}, params=QUICK["brb"])
    rules = next(each for each in outcome.result.tables if each.key == "rules")
    params = {"rule_base": [rules.columns, *rules.rows], "train": False}
    for rows in (table[::-1], table[table["soil"] == "07"]):
        again = run("brb", rows.drop(columns="y"), params=params)
        assert again.model.predict(rows)["prediction"].to_numpy() == pytest.approx(
            outcome.model.predict(rows)["prediction"].to_numpy()
        )


def test_rules_keep_their_categories_when_a_spreadsheet_saves_them_as_numbers():
    rules = [
        ["rule", "kind", "belief in 0", "belief in 1"],
        [1, "2", 1, 0],
        [2, "0.5 from 02 to 10%", 0.5, 0.5],
        [3, "0.1", 0, 1],
        ["category 1", "2", None, None],
        ["category 2", "0.1", None, None],
    ]
    table = pd.DataFrame({"kind": ["10%", "02"] * 3, "x": range(6)})
    model = run("brb", table, params={"rule_base": rules, "train": False}).model
    assert model.predict(table)["prediction"].tolist() == pytest.approx([1, 0] * 3)


def test_spa_refuses_an_unlabelled_row_at_submission_by_its_place():
    rows = "Scores\na,b,y\n10,20,1\n55,60,2\n65,30,3\n75,72,4\n90,95,5\n40,140,\n"
    with pytest.raises(InputError, match="Row 8: 140 is outside the boundaries of 'b'"):
        job_for("spa", rows, target="y", params={"boundaries": [0, 50, 60, 70, 80, 100]})
