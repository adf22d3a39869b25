"""A `model.json` that was edited is refused, or scores finitely."""

import json
import math
import pickle
from functools import cache, reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from jobs import as_then, job_for

from riskmill.core import InputError, Model, methods, plans
from riskmill.core.compare import forest
from riskmill.core.evaluation.conformal import Trust

LEARNED = ["brb", "rs-lssvm", "projection-pursuit", "early-warning", "pca-ann", "ridge", "forest"]
MODELS = [
    *((name, "grade") for name in LEARNED),
    *((name, "loss") for name in LEARNED),
    *((name, None) for name in ("spa", "projection-pursuit", "early-warning")),
]
NOT_FINITE = [math.nan, math.inf, "-Infinity"]
ORDINARY = [0, -1, 0.5, 7, 10**30, None, "x", [], True]
EXTREME = [1e308, -1e308, 5e-324]

ROWS = pd.DataFrame(
    {
        "depth": [1.0, 2, 3, 5, 8, 13, 21, 34, None],
        "soil": ["clay", "sand", "rock"] * 3,
        "loss": [1.0, 3, 2, 4, 7, 6, 8, 12, 9],
        "grade": np.repeat(["low", "mid", "high"], 3),
    }
)


@cache
def model_json(name, target, connective="or"):
    method = methods.find(name, references=True)
    given = {"indicators": ["depth", "soil"]} if target else {"indicators": ["depth", "loss"], "directions": "higher"}
    training = job_for("early-warning", ROWS, target=target, **given).training
    settings = method.settings(**{"effort": 0.02, "connective": connective} if name == "brb" else {})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(forest, "TREES", 2)
        fit = plans.run(method.fit(training, settings, 0))
    trust = Trust(cv_rmse=1, margin=1, strangeness=0.5)
    model = Model(method=name, target=fit.target, encoder=training.encoder, predictor=fit.predictor, trust=trust)
    return model.model_dump_json()


def places(value, path=()):
    """Yield the path and value of everything in a JSON document."""
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        yield (*path, key), child
        yield from places(child, (*path, key))


def edited(content, path, value):
    document = json.loads(content)
    reduce(getitem, path[:-1], document)[path[-1]] = value
    return json.dumps(document).encode()


def fate(content):
    try:
        model = Model.parse(content)
    except InputError:
        return "refused"
    try:
        rows = model.explain(ROWS)
    except InputError as error:
        return "row refused" if "no finite prediction for row" in str(error) else "rows do not suit it"
    written = json.dumps([row.model_dump() for row in rows])
    return "not finite" if "NaN" in written or "Infinity" in written else "scored"


@pytest.mark.parametrize(
    "model",
    [
        *MODELS,
        ("brb", "grade", "auto"),
        ("brb", "loss", "auto"),
        ("logistic", "grade"),
        ("cloud", None),
        ("topsis", None),
    ],
    ids=str,
)
def test_every_edit_is_refused_or_scores_finitely(model):
    name, content = model[0], model_json(*model)
    assert fate(content) == "scored"
    for path, value in places(json.loads(content)):
        if isinstance(value, list):
            edits = [[], value[1:], value + value[-1:], value[::-1], None]
        else:
            edits = [{}, None] if isinstance(value, dict) else ORDINARY
        for edit in edits:
            # Only the exponential of a network's output overflows from numbers of this size.
            overflows = name == "pca-ann" and edit == 10**30
            allowed = ["refused", "scored", "rows do not suit it"] + ["row refused"] * overflows
            assert fate(edited(content, path, edit)) in allowed, (path, edit)
        if type(value) in (int, float):
            assert {fate(edited(content, path, edit)) for edit in NOT_FINITE} == {"refused"}, path
            for edit in EXTREME:
                assert fate(edited(content, path, edit)) in ("refused", "row refused", "scored"), (path, edit)


@pytest.mark.parametrize(("name", "target"), MODELS)
def test_no_list_of_the_predictor_may_change_its_length(name, target):
    content = model_json(name, target)
    for path, value in places(json.loads(content)["predictor"], ("predictor",)):
        if isinstance(value, list) and value:
            assert fate(edited(content, path, value + value[-1:])) == "refused", path


@pytest.mark.parametrize(
    ("name", "path", "value", "words"),
    [
        ("ridge", ("predictor", "features", "scales", 0), 0, "predictor.features.scales.0"),
        ("ridge", ("predictor", "coefficients"), [1], "predictor: 'coefficients' has 1 entries. It needs 4"),
        ("ridge", ("predictor", "features", "sources", 3), 2, "'features.sources' must be below 2"),
        ("ridge", ("method",), "compare", "'method' must be the one that compare chose"),
        ("rs-lssvm", ("predictor", "sig2"), -1, "predictor.sig2"),
        ("early-warning", ("predictor", "temperature"), 0, "predictor.temperature"),
        ("pca-ann", ("predictor", "intercept"), math.nan, "predictor.intercept"),
        ("projection-pursuit", ("predictor", "a"), 1e9, "'a' must be below 'b'"),
        ("forest", ("predictor", "left", 0), 0, "'left' and 'right'"),
        ("brb", ("target", "grades"), ["low", "high"], "'target.grades' has 2"),
        ("brb", ("trust", "margin"), -1, "trust.margin"),
        ("brb", ("encoder", "indicators", 0, "counts"), [1], "encoder.indicators.0: 'counts'"),
    ],
)
def test_a_refusal_names_the_field(name, path, value, words):
    with pytest.raises(InputError, match=words):
        Model.parse(edited(model_json(name, "grade"), path, value))


@pytest.mark.parametrize("depth", [150, 100_000])
def test_deep_nesting_is_refused(depth):
    content = edited(model_json("ridge", "grade"), ("predictor", "coefficients"), "NEST")
    assert fate(content.replace(b'"NEST"', b"[" * depth + b"]" * depth)) == "refused"


def test_a_prediction_that_is_not_finite_is_never_a_grade():
    model = Model.parse(edited(model_json("ridge", "grade"), ("predictor", "features", "scales", 0), 1e-300))
    rows = ROWS[:3].assign(depth=[1, 1e40, 1]).set_axis([11, 12, 13])
    for score in (model.predict, model.explain, pickle.loads(pickle.dumps(model)).predict):
        with pytest.raises(InputError, match="no finite prediction for row 12"):
            score(rows)


def test_models_of_the_first_release_predict_as_they_did():
    """The file holds each of `MODELS` with its answers for `ROWS`, both written by that release."""
    for line in Path(__file__).with_name("first_release_models.jsonl").read_text().splitlines():
        stored = json.loads(line)
        found = Model.parse(json.dumps(stored["model"]).encode()).predict(ROWS).astype({"flags": "str"})
        then = pd.DataFrame(stored["answers"])
        if "grade" in then and "low" in then:  # A graded row no longer shows an interval of no width.
            then.loc[np.isclose(then["low"], then["high"], rtol=1e-9), ["low", "high"]] = np.nan
        pd.testing.assert_frame_equal(*as_then(found, then), rtol=1e-12, atol=1e-12)
