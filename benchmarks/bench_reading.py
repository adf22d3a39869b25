"""Reading a table of 20 numeric columns, against pandas (wall time, all cores for both)."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import header, row, wall

from riskmill.core import read_table


def main():
    header("file", "rows", "riskmill s", "pandas s", "time over pandas")
    cases = [("clean.csv", 100_000), ("clean.csv", 1_000_000), ("gbk.csv", 1_000_000), ("book.xlsx", 20_000)]
    with tempfile.TemporaryDirectory() as folder:
        for name, rows in cases:
            path = Path(folder, name)
            frame = pd.DataFrame(np.random.default_rng(0).normal(50, 10, (rows, 20)).round(4)).add_prefix("指标")
            options = {"encoding": "gbk"} if name == "gbk.csv" else {}
            write, peer = (frame.to_excel, pd.read_excel) if name == "book.xlsx" else (frame.to_csv, pd.read_csv)
            write(path, index=False, **options)
            ours, found = wall(lambda path=path: read_table(path), 5)
            theirs, _ = wall(lambda path=path, peer=peer, options=options: peer(path, **options), 5)
            assert found.equals(frame)
            row(name, f"{rows:,}", ours, theirs, ours / theirs)
