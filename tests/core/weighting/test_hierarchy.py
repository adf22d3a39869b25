import pytest
from numpy.testing import assert_allclose

from riskmill.core import InputError
from riskmill.core.tables.cells import read_cells
from riskmill.core.weighting.hierarchy import weigh

FLAT, DEEP = ["Technology", "Cost", "Time"], list("abcd")
IN_ORDER = "Technology,1,2,4\nCost,,1,2\nTime,,,1\n"
REVERSED = "Time,1,1/2,1/4\nCost,,1,1/2\nTechnology,,,1\n"
BARE = "1,2,4\n1/2,1,2\n1/4,1/2,1\n"
TOP, AB, CD = "Ground,1,3\nWorks,,1\n", "a,1,4\nb,,1\n", "d,1,3\nc,,1\n"


def weights(text, indicators, **options):
    return weigh(read_cells(text.encode()), indicators, None, **options)[0]


@pytest.mark.parametrize(
    "text",
    [
        REVERSED,
        "Time,Cost,Technology\n1,1/2,1/4\n2,1,1/2\n4,2,1\n",
        ",Time,Technology,Cost\nTechnology,4,1,2\nCost,2,1/2,1\nTime,1,1/4,1/2\n",
        ",C1,C2,C3\n" + REVERSED,
        IN_ORDER + REVERSED,
        IN_ORDER + BARE,
        BARE + REVERSED,
        REVERSED.replace("Time", "ＴＩＭＥ").replace("Technology", "tech nology"),
    ],
)
def test_judgements_go_to_their_names(text):
    assert_allclose(weights(text, FLAT), [4 / 7, 2 / 7, 1 / 7])


def test_the_triangle_that_counts_is_the_one_that_was_written():
    later = "Time,1,1/2,1/4\nCost,9,1,1/2\nTechnology,9,9,1\n"
    assert_allclose(weights(IN_ORDER + later, FLAT, triangle="upper"), [4 / 7, 2 / 7, 1 / 7])


@pytest.mark.parametrize(
    "text",
    [
        TOP + AB + CD,
        TOP + "works,d,c\n" + CD + "Ground,a,b\n" + AB,
        TOP + "B2 Works matrix\n" + CD + AB,
        TOP + "Works\n1,1/3\n3,1\nGround\n1,4\n1/4,1\n",
        TOP + "1,4\n1/4,1\n" + CD,
        "1,3\n1/3,1\n" + AB + CD,
        TOP + AB + CD + "works,1,1/3\nground,,1\n" + CD + AB,
        TOP + AB + CD + "1,3\n1/3,1\n" + AB + CD,
    ],
)
def test_lower_matrices_go_to_their_criteria(text):
    assert_allclose(weights(text, DEEP), [0.6, 0.15, 0.0625, 0.1875])


def test_a_criterion_may_be_spelled_like_its_indicator():
    assert_allclose(weights(TOP.replace("Ground", "A") + AB + CD, DEEP), [0.6, 0.15, 0.0625, 0.1875])


@pytest.mark.parametrize(
    ("text", "indicators", "words"),
    [
        (REVERSED.replace("Technology", "Tech"), FLAT, "Matrix 1 names 'Tech'.*mean 'Technology'.*remove the names"),
        (REVERSED.replace("Technology", "Tech") + IN_ORDER, FLAT, "Matrix 1 names 'Tech'"),
        (IN_ORDER + REVERSED.replace("Technology", "Tech"), FLAT, "Matrix 2 names 'Tech'"),
        ("Time,Cost,Tech\n" + BARE, FLAT, "names 'Tech'"),
        (",Tech,Cost,Time\n" + IN_ORDER, FLAT, "Give both the same names"),
        (IN_ORDER.replace("Time", "cost"), FLAT, "'Cost' twice"),
        (IN_ORDER.replace("Time", ""), FLAT, "Matrix 1"),
        (REVERSED + BARE, FLAT, "Matrix 2 has no names"),
        ("Cost,1,2\nTime,,1\n", FLAT, "No matrix compares 'Technology'"),
        (TOP + AB + CD.replace("d", "depth"), DEEP, "Matrix 3 names 'depth'.*mean 'd'"),
        (TOP + "Work\n" + CD + AB, DEEP, "in the place of 'Ground', but is titled 'Work'"),
        (TOP + AB + CD + TOP + CD + AB, DEEP, "Matrix 5 compares"),
    ],
)
def test_names_that_do_not_fit_are_refused(text, indicators, words):
    with pytest.raises(InputError, match=words) as refusal:
        weights(text, indicators)
    assert refusal.value.field == "params.judgements"
