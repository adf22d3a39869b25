import pytest
from hypothesis import given
from hypothesis import strategies as st

from riskmill.core import InputError, methods
from riskmill.core.data.directions import Direction
from riskmill.core.errors import parse
from riskmill.core.tables import Reading
from riskmill.core.tables.typed_numbers import numbers_in


@pytest.mark.parametrize(
    ("method", "name", "typed", "meant"),
    [
        ("spa", "boundaries", "0; 50; 60", {"*": [0, 50, 60]}),
        ("spa", "boundaries", "０，５０、６０", {"*": [0, 50, 60]}),
        ("spa", "boundaries", "0-50, 50-60", {"*": [0, 50, 60]}),
        ("spa", "boundaries", "80~100；60~80", {"*": [100, 80, 60]}),
        ("spa", "boundaries", "0<1<2", {"*": [0, 1, 2]}),
        ("spa", "boundaries", "-1e-3 0 1e-3", {"*": [-0.001, 0, 0.001]}),
        ("spa", "weights", "40%, 30%, 30%", [0.4, 0.3, 0.3]),
        ("spa", "weights", {"a": "40%", "b": "3/5"}, {"a": 0.4, "b": 0.6}),
        ("spa", "grade_names", "低<中<高", ["低", "中", "高"]),
        ("pca-ann", "hidden", "6-16", [6, 16]),
        ("brb", "bounds", {"a": "-10--2"}, {"a": (-10, -2)}),
    ],
)
def test_settings_as_people_type_them(method, name, typed, meant):
    assert getattr(parse(methods.find(method).settings, {name: typed}), name) == meant


@pytest.mark.parametrize("typed", ["0-49, 50-59", "0, 50-60", "0,5; 1,5; 2", "<50, <60, <70"])
def test_boundaries_that_could_mean_several_things_are_refused(typed):
    with pytest.raises(InputError):
        parse(methods.find("spa").settings, {"boundaries": typed})


@given(st.lists(st.floats(-1e9, 1e9), min_size=1), st.sampled_from([", ", ",", "; ", "，", " ", "<"]))
def test_any_list_is_read_back(numbers, between):
    assert numbers_in(between.join(map(repr, numbers))) == numbers


def test_bands_and_orders():
    assert Direction.parse("near 50-70") == Direction.parse("near 70..50") == Direction(-1, (50, 70))
    typed = Reading(grades={"a": "0<1<2", "b": "<10, 10-20"})
    assert typed.grades == {"a": ["0", "1", "2"], "b": ["<10", "10-20"]}
