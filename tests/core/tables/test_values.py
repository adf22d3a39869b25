"""Roles and values are decided from the cells as well as the name."""

import numpy as np
import pandas as pd
import pytest
from jobs import case, job_for, run

from riskmill.core import InputError
from riskmill.core.tables import Reading, read, read_file

NAN = np.nan


def table_with(name, cells, **corrections):
    lines = [f"{n * 7 % 11}.5,{cell},{n * 5 % 13}.25" for n, cell in enumerate(cells.split())]
    return read("\n".join([f"x,{name},y", *lines]).encode(), Reading(**corrections))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("1 2 3 4 5 -999 6", [1, 2, 3, 4, 5, NAN, 6]),
        ("1 2 -3 4 5 -9999.0 999.9", [1, 2, -3, 4, 5, NAN, NAN]),
        ("1 2 3 99 5 4 99", [1, 2, 3, NAN, 5, 4, NAN]),
        ("1 2 3 99 5 4 2", [1, 2, 3, 99, 5, 4, 2]),
        ("100 250 300 999 500 400", [100, 250, 300, 999, 500, 400]),
        ("-50 -80 -99 -20 -61 -75", [-50, -80, -99, -20, -61, -75]),
        ("0.09 <0.01 ＜0.01 >50 0.02L 未检出 ND", [0.09, 0.005, 0.005, 50, 0.01, 0, 0]),
        ("<0.01 <0.01 <0.01 <0.01 0.3", [0.005] * 4 + [0.3]),
        ("1 #DIV/0! #VALUE! #REF! #NAME? Err:502 2", [1, NAN, NAN, NAN, NAN, NAN, 2]),
        ("12 05 130 7 41", [12, 5, 130, 7, 41]),
        ("4L 12 4L 15 12", [2, 12, 2, 15, 12]),
        ("12个月 24个月 12个月", [12, 24, 12]),
        ("5L 2L 10L 5L", [5, 2, 10, 5]),
        ("5% 10% 30% 5% 10%", [0.05, 0.1, 0.3, 0.05, 0.1]),
        ("15° 30° 45° 15° 30°", [15, 30, 45, 15, 30]),
    ],
)
def test_numbers(cells, values):
    np.testing.assert_array_equal(table_with("v", cells).frame["v"], values)


@pytest.mark.parametrize(
    "cells",
    [
        "007 010 K2 007 010 K2",
        "1 2 K2 1 2 K2 1",
        "3PL own 3PL 3PL own",
        "2WD 4WD 4WD 2WD",
        "<30 30-50 >50 <30 >50",
        "1车间 2车间 3车间 1车间 2车间",
        "1# 2# 3# 1# 2#",
        "1号井 2号井 3号井 1号井 2号井",
        "1级 2级 3级 待定 1级 2级",
    ],
)
def test_codes_are_categories_as_written(cells):
    column = table_with("v", cells).column("v")
    assert (column.kind, column.categories, column.problem) == ("category", sorted(set(cells.split())), None)


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("station code", "1021 1021 1033 1033 1047", "label"),
        ("StationID", "7 7 3 3 5", "label"),
        ("井号", "1 1 2 2 3", "label"),
        ("postcode", "10001 94105 10001 60601 94105", "label"),
        ("ref", "0012345 0098765 0000042 0000043 0000777", "label"),
        ("ref", " ".join(str(9000000000000000123 + 7 * n) for n in range(5)), "label"),
        ("客户号", "1001 1002 1001 1003 1002", "label"),
        ("loan number", "17 4 17 230 4", "label"),
        ("卡", "6222021234567890123 6222021234567890999 " * 3, "label"),
        ("编号", "2.1 1.2 3.1 1.1 2.2", "label"),
        ("company", "0 1 1 0 1", "indicator"),
        ("severity code", "1 2 1 3 2", "indicator"),
        ("No.", "1.1 1.2 2.1 2.2 3.1", "label"),
        ("No", "4 9 2 7 5", "label"),
        ("NO", "0.008 0.112 0.009 0.037 0.05", "indicator"),
        ("ID", "50.8 76.2 50.8 101.6 76.2", "indicator"),
    ],
)
def test_roles(name, cells, role):
    assert table_with(name, cells).column(name).role == role


def test_a_missing_code_goes_by_value_and_one_that_matches_nothing_is_reported():
    table = read_file(case("missing_code_with_decimals"), Reading(missing=["-999", "-888"]))
    assert table.column("load").missing == 3
    assert table.layout_notes == ["No cell holds '-888', which was given as missing."]


def test_what_was_taken_for_missing_is_reported_and_can_be_undone():
    assert "'99999999' was read as missing" in " ".join(read_file(case("unannounced_code")).notes)
    assert read_file(case("unannounced_code"), Reading(not_missing=["99999999"])).frame["load"].max() == 99999999
    assert read_file(case("region_NA")).column("zone").categories == ["APAC", "EU", "NA"]
    assert read_file(case("region_NA"), Reading(missing=["NA"])).column("zone").categories == ["APAC", "EU"]
    assert table_with("sex", "M F NA M F").column("sex").missing == 1
    assert table_with("salt", "K NA K NA", not_missing=["NA"]).column("salt").categories == ["K", "NA"]


@pytest.mark.parametrize("order", [["EU", "APAC"], ["EU", "NA", "APAC"]])
def test_a_given_order_says_whether_na_is_a_grade(order):
    column = table_with("zone", "EU NA APAC EU", grades={"zone": order}).column("zone")
    assert (column.categories, column.missing) == (order, "NA" not in order)


def test_detection_limits_are_reported():
    assert "'<0.01'" in " ".join(read_file(case("below_detection")).notes)


def test_the_cases_run():
    assert run("projection-pursuit", case("nitric_oxide"), target="class", folds=5).result.metrics["cv_accuracy"] > 0.85
    stations = job_for("projection-pursuit", case("station_code_repeats"), directions="higher")
    assert list(stations.training.frame) == ["depth", "load"]
    outlets = job_for("projection-pursuit", case("category_starts_with_digit"), target="loss")
    assert len(outlets.training.encoder.indicators[-1].categories) == 3


@pytest.mark.parametrize("method", ["projection-pursuit", "early-warning", "spa"])
def test_place_names_do_not_stop_a_job_that_needs_directions(method):
    panel = pd.DataFrame(np.random.default_rng(0).random((12, 2)), columns=["x", "y"])
    panel.insert(0, "省份", ["北京", "天津", "河北"] * 4)
    assert "no order: '省份'" in run(method, panel, directions="higher").result.notices[-1]
    with pytest.raises(InputError, match="'省份' have no order"):
        job_for(method, panel, directions="higher", indicators=["省份", "x"])


def test_a_column_that_was_used_is_never_said_to_be_left_out():
    outcome = run("pca-ann", case("station_code_repeats"), target="load", indicators=["year", "depth"])
    assert outcome.result.reading == ["Kept as labels, not indicators: 'station code'."]
