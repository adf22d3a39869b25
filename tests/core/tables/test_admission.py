import csv
import io
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from riskmill.core import InputError, read_table
from riskmill.core.tables import Reading, admission, admit, counting, limits, read, read_file


@pytest.fixture
def low_limits(monkeypatch):
    monkeypatch.setattr(admission, "CHUNK", 1_001)
    for name, limit in {"ROWS": 400, "COLUMNS": 30, "CELLS": 3_000, "OBJECT_CELLS": 3_000}.items():
        monkeypatch.setattr(limits, f"MOST_{name}", limit)


def table(rows, columns):
    # In GBK, the second bytes of these two characters are a bar and a backslash.
    names = [f"億{column}運乗" for column in range(columns)]
    return [names, *([row * column % 97 + 0.5 for column in range(1, columns + 1)] for row in range(rows))]


def text(rows, delimiter=",", end="\n"):
    return "".join(delimiter.join(map(str, row)) + end for row in rows)


def quoted(rows):
    content = io.StringIO()
    csv.writer(content).writerows([rows[0], *([f'a, "b",\n{n}', *row[1:]] for n, row in enumerate(rows[1:]))])
    return content.getvalue()


def records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def columns(rows):
    return {name: cells for name, *cells in zip(*rows, strict=True)}


WAYS = {
    "csv": lambda rows: text(rows).encode(),
    "no last line end": lambda rows: text(rows).rstrip().encode(),
    "cr": lambda rows: text(rows, ";", "\r").encode(),
    "crlf in utf-16": lambda rows: text(rows, "\t", "\r\n").encode("utf-16"),
    "utf-16 with no mark": lambda rows: text(rows).encode("utf-16-le"),
    "bars in gbk": lambda rows: text(rows, "|").encode("gbk"),
    "full-width commas": lambda rows: text(rows, "，").encode(),
    "spaces": lambda rows: text(rows, "   ", " \n ").encode(),
    "blank lines": lambda rows: text(rows, end="\r\r\n").encode(),
    "title and note": lambda rows: f"Survey\n\n{text(rows)}\nNote: made up\n".encode(),
    "quoted": lambda rows: quoted(rows).encode(),
    "spaces before quotes": lambda rows: text([[*row[:-1], f' "{n}|a|b"'] for n, row in enumerate(rows)], "|").encode(),
    "inches": lambda rows: text([rows[0], *([f'a {n}" pipe', *row[1:]] for n, row in enumerate(rows[1:]))]).encode(),
    "records": lambda rows: json.dumps(records(rows)).encode(),
    "records on the second line": lambda rows: f"[\n{json.dumps(records(rows))[1:]}".encode(),
    "records in gbk": lambda rows: json.dumps(records(rows), ensure_ascii=False).encode("gbk"),
    "records in utf-16": lambda rows: json.dumps(records(rows), indent=1).encode("utf-16"),
    "a record a line": lambda rows: "\n".join(map(json.dumps, records(rows))).encode(),
    "rows": lambda rows: json.dumps(rows).encode(),
    "columns": lambda rows: json.dumps(columns(rows)).encode(),
    "columns by key": lambda rows: json.dumps({k: dict(enumerate(v)) for k, v in columns(rows).items()}).encode(),
    "wrapped records": lambda rows: json.dumps({"count": 1, "data": records(rows)}).encode(),
    "names and rows": lambda rows: json.dumps({"columns": rows[0], "data": rows[1:]}).encode(),
}


@pytest.mark.usefixtures("low_limits")
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("shape", [(400, 3), (100, 30), (300, 10)])
def test_a_table_at_the_limits_is_read(way, shape):
    assert read(WAYS[way](table(*shape)), Reading(transpose=False)).frame.shape == shape


@pytest.mark.usefixtures("low_limits")
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("shape", "what"), [((401, 3), "rows"), ((20, 31), "columns"), ((301, 10), "cells")])
def test_a_table_just_past_a_limit_is_not_admitted(way, shape, what):
    stream = io.BytesIO(WAYS[way](table(*shape)))
    with pytest.raises(InputError, match=f"{what}, and the limit"):
        admit(stream)
    assert stream.tell() == 0


@pytest.mark.usefixtures("low_limits")
@pytest.mark.parametrize(
    ("content", "words"),
    [
        (text([*table(300, 2), [1] * 5_000]), "columns"),
        (text([*table(300, 2), [1] * 30]), "cells"),
        (json.dumps([*table(300, 2), [1] * 31]), "columns"),
        (text(table(3, 2)) + "\n" * 2_000, "counting blank ones"),
        (json.dumps([{"a": [1] * 7_000}]), "counting nested ones"),
        (json.dumps(records(table(100, 3)))[:-1], "cut off"),
        (json.dumps(records(table(100, 3))) + '"', "cut off"),
        ("[" * 2_000 + "]" * 2_000, "nested too deeply"),
    ],
    ids=range(8),
)
def test_odd_shapes_are_not_admitted(content, words):
    with pytest.raises(InputError, match=words):
        admit(io.BytesIO(content.encode()))


@pytest.mark.usefixtures("low_limits")
def test_a_given_delimiter_decides_what_a_cell_is():
    content = text([["a" + ",a" * 40], *[["1" + ",1" * 40]] * 3]).encode()
    admit(io.BytesIO(content), Reading(delimiter=";"))
    with pytest.raises(InputError, match="41 columns"):
        admit(io.BytesIO(content))


@pytest.mark.parametrize("reader", [read_file, read_table])
@pytest.mark.parametrize("line", [b"1,2,3,4,5,6,7,8\n", b'{"a":1,"bc":23}\n'])
def test_a_file_is_refused_without_being_loaded(reader, line, tmp_path, monkeypatch):
    monkeypatch.setattr(admission, "CHUNK", 2**16)
    monkeypatch.setattr(limits, "MOST_ROWS", 999_000)
    (tmp_path / "t").write_bytes(line * 1_000_000)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="rows, and the limit"):
            reader(tmp_path / "t")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < (tmp_path / "t").stat().st_size / 4


def test_a_codec_that_is_no_encoding_is_refused(tmp_path):
    (tmp_path / "t").write_text(text(table(3_000, 3)), "utf-8")
    with pytest.raises(InputError, match="'base64' is not an encoding"):
        read_table(tmp_path / "t", encoding="base64")


def in_chunks(content, size):
    """Cut as the counters require: never after a quotation mark or a backslash."""
    start = 0
    for end in range(1, len(content) + 1):
        if end == len(content) or (end - start >= size and content[end - 1] not in b'"\\'):
            yield content[start:end]
            start = end


@given(st.lists(st.sampled_from(["a", ",", '"', '"', "\n"]), max_size=60).map("".join), st.integers(1, 9))
def test_cells_are_counted_as_the_csv_module_splits_them(content, size):
    content = f"x{content}x\n".replace("\n", "\nx,")
    expected = list(map(len, csv.reader(io.StringIO(content + "x"))))
    *_, rows = counting.count_delimited(in_chunks(f"{content}x".encode(), size), ",")
    assert (rows.filled, rows.items, rows.longest) == (len(expected), sum(expected), max(expected))


@given(st.lists(st.lists(st.text('a,"\\[]{}'), min_size=1), min_size=1), st.integers(1, 9))
def test_strings_hide_their_brackets_and_commas(rows, size):
    *_, outline = counting.count_json(in_chunks(json.dumps(rows).encode(), size))
    top, second, _ = outline.levels
    assert (top.items, second.longest, second.shortest) == (len(rows), max(map(len, rows)), min(map(len, rows)))
    assert (outline.depth, outline.in_string) == (0, False)
