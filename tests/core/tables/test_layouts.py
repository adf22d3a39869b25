import pytest

from riskmill.core.tables import Reading, read

SITES = "site,x,y\nA,12.5,340\nB,3.25,95\nC,8,410\nD,6.5,260\nE,1.75,180\nF,9.1,305\n"
INDICATORS = "indicator,A,B,C,D,E\nDepth,120,340,95,410,260\nInflow,3.2,8.9,1.4,12.5,6.1\nStrength,61,35,78,22,47\n"
LIKE_A_FOOTER = [
    *["Count of faults", "Total nitrogen", "Max depth", "Sum insured", "Mean temperature", "Sum", "Min", "SD"],
    *["平均坡度", "总计划数", "最大值差", "注水量", "Source B"],
]


def frame_of(text, **corrections):
    return read(text.encode(), Reading(**corrections)).frame


@pytest.mark.parametrize("name", LIKE_A_FOOTER)
def test_a_name_like_a_footer_is_data(name):
    assert list(frame_of(f"{INDICATORS}{name},1,4,,6,2\n"))[1:] == ["Depth", "Inflow", "Strength", name]
    assert frame_of(f"{SITES}{name},4,200\n")["site"].iloc[-1] == name
    assert frame_of(f"{SITES}{name},4,200\nG,1,2\n")["site"].iloc[-2] == name
    assert frame_of(f"{SITES}{name},4,200\nSum of all,45.1,1790\n")["site"].iloc[-1] == name


@pytest.mark.parametrize(
    "foot",
    [
        "Sum,41.1,1590",
        "Sum,41,1590",
        'Total of all sites,41.1,"1,590"',
        "全省合计,41.1,1590",
        "Mean of sites,6.9,265",
        "各地平均,6.85,265",
        "Min,1.75,95\nMax,12.5,410\nSD,3.93,114\nCount,6,6",
        "Mean,7,270\nSD,4,100\n\nSource: made up",
        "Total,40,1500",
        "合计（万元）,40,",
    ],
)
def test_real_statistics_are_left_out(foot):
    assert frame_of(f"{SITES}{foot}\n")["site"].tolist() == list("ABCDEF")


def test_sums_within_the_table_and_with_decimal_commas():
    text = "site;x;y\nA;1,5;1.200,5\nB;2,25;3\nSum;3,75;1.203,5\nC;1;2\nD;4;8\nSum;5;10\n"
    assert frame_of(text)["site"].tolist() == list("ABCD")


@pytest.mark.parametrize("name", [*LIKE_A_FOOTER, "Average", "Mean", "A name that is far longer than the others"])
@pytest.mark.parametrize("above", [0, 1, 2, 3])
def test_a_few_rows_keep_their_last(name, above):
    rows = ["A,12.5,340,2,", "B,3.25,95,7,1", "C,8,410,3,0"][:above]
    assert len(frame_of("\n".join(["site,x,y,z,loss", *rows, f"{name},4,200,,\n"]))) == above + 1


NAMES = ["Repair cost", "Residents exposed", "Waste stored", "Road length"]
DESCRIPTIONS = {
    "Indicators": NAMES,
    "指标层": NAMES,
    "Item": NAMES,
    "Unit": ["1000 euros", "1000 people", "1000 tonnes", "km"],
    "Unit of measure": ["crates", "heads", "1", "poles"],
    "计量单位": ["万元", "万人", "万吨", "公里"],
    "Measured in": ["million euros", "persons", "t", "km"],
    "Criterion": ["Economy", "Society", "Nature", "Transport"],
    "准则层": ["经济", "", "环境", ""],
    "Direction": ["cost", "cost", "cost", "benefit"],
    "序号": ["1", "2", "3", "4"],
}


@pytest.mark.parametrize(
    "titles",
    [
        "Indicators,Unit,*",
        "Indicators,Unit of measure,*",
        "Indicators,Measured in,*",
        "Indicators,*,Unit",
        "Unit,Indicators,*",
        "Item,Unit,*",
        "Criterion,Indicators,Unit,*",
        "Indicators,Unit,Criterion,*",
        "Indicators,Criterion,Unit,*",
        "Indicators,Direction,Unit,*",
        "准则层,指标层,计量单位,*",
        "指标层,计量单位,准则层,*",
        "序号,准则层,指标层,计量单位,Direction,*",
    ],
)
def test_indicators_in_rows_are_not_named_by_their_units(titles):
    towns = {f"Town {n}": [str(scale * (n + 2)) for scale in (800, 30, 0.5, 200)] for n in range(8)}
    header = titles.replace("*", ",".join(towns)).split(",")
    rows = zip(*((DESCRIPTIONS | towns)[title] for title in header), strict=True)
    frame = frame_of("\n".join(map(",".join, [header, *rows])))
    assert list(frame)[1:] == NAMES
    assert frame.iloc[:, 0].tolist() == list(towns)


def test_a_column_of_units_alone_does_not_turn_a_table():
    text = "product,unit,price,stock\nSand,t,12,40\nPipe,m,7,300\nPaint,l,9,25\n"
    assert list(frame_of(text)) == ["product", "unit", "price", "stock"]
