import pytest
from jobs import job_for, run, sheet


@pytest.mark.parametrize(
    ("table", "names"),
    [
        ("序号,项目,a,b\n1,东桥,1,5\n2,西桥,2,3\n3,南桥,7,4\n", ["南桥", "东桥"]),
        ("id,a,b\n11,1,5\n12,2,3\n13,7,4\n", ["13", "11"]),
        ("a,b\n1,5\n2,3\n7,4\n", ["row 4", "row 2"]),
        ("zone,a,b\neast,1,5\neast,2,3\nwest,7,4\n", ["west, row 4", "east, row 2"]),
        ("year,site,a\n2020,east,5\n2021,east,3\n2020,west,4\n", ["west, 2020", "east, 2020"]),
    ],
)
def test_rows_are_named_by_their_labels(table, names):
    training = job_for("spa", table).training
    assert training.row_names(training.frame.index[[2, 0]]) == names


def test_ranked_rows_lead_with_a_category_that_names_them():
    outcome = run("spa", "a,b,项目\n1,5,东桥\n2,3,东桥\n7,4,西桥\n")
    assert list(sheet(outcome, "rows"))[:3] == ["row", "rank", "项目"]
