import pandas as pd
import pytest

from riskmill.core.tables.periods import places_in_time


@pytest.mark.parametrize(
    "in_order",
    [
        "9,10,11",
        "2019年,2020年,2021",
        "2020-12,2021-3,2021-10",
        "2021.1,2021.9,2021.10",
        "2020-12-31,2021-01-05,2021-02-01 08:00",
        "2021年9月,2021年10月,2022年1月",
        "Q4 2020,Q1 2021,Q2 2021",
        "Q4-20,Q1-21,Q2-21",
        "一季度,二季度,第三季度",
        "2020年下半年,2021年上半年,2021年下半年",
        "二月,十月,十一月",
        "Feb,March,Sept",
        "Dec-20,Jan-21,Apr-21",
        "month 2,month 9,month 10",
        "31/01/2021,01/02/2021,05/01/2022",
        "1/31/2021,2/1/2021,1/5/2022",
    ],
)
def test_periods_are_put_in_order(in_order):
    first, second, third = in_order.split(",")
    assert places_in_time(pd.Index([third, first, second])).tolist() == [2, 0, 1]


@pytest.mark.parametrize("names", ["before,after", "design 2,works 1", "Nov,Dec,Jan"])
def test_names_that_do_not_tell_give_no_order(names):
    assert places_in_time(pd.Index(names.split(","))) is None
