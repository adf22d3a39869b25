"""Charts as pictures."""

import io
import threading
import warnings
from statistics import median
from typing import Any
from unicodedata import east_asian_width

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from riskmill.core.result import Chart, Series

_STYLES: dict[str, dict[str, Any]] = {
    "line": {"marker": "o", "color": "#1f5fa8"},
    "curve": {},
    "points": {"marker": "o", "linestyle": "", "markersize": 4, "alpha": 0.5, "color": "#1f5fa8", "mew": 0},
    "highlight": {
        "marker": "o",
        "linestyle": "",
        "markersize": 14,
        "mfc": "none",
        "mew": 2,
        "color": "#c2410c",
    },
    "guide": {"linestyle": "--", "linewidth": 1, "color": "#8a929b"},
}
_RISK = LinearSegmentedColormap.from_list("risk", ["#cfe8d5", "#fdf0b8", "#f2937f"])
_HEAT_MAP_LETTERS, _AXIS_LETTERS, _NAME_LETTERS = 64, 56, 24
_SLANTED: dict[str, Any] = {"rotation": 35, "ha": "right"}
_KNOWN = {"Noto Sans CJK JP", "Noto Sans CJK SC", "PingFang SC", "Heiti TC", "Microsoft YaHei", "WenQuanYi Micro Hei"}
_CHINESE = sorted(_KNOWN & set(font_manager.get_font_names()))  # A PNG needs one of these to be installed.
_LOOK: dict[Any, Any] = {
    "svg.fonttype": "none",  # The browser draws the text, so Chinese needs no font.
    "font.family": ["DejaVu Sans", *_CHINESE, "sans-serif"],
    "svg.hashsalt": "riskmill",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e9ecef",
    "legend.frameon": False,
}
# Matplotlib's settings and Python's warning filters are global.
_drawing = threading.Lock()


def draw(chart: Chart, file_format: str = "svg") -> bytes:
    """Draw a chart as SVG or PNG."""
    picture, chart = io.BytesIO(), Chart(**chart.model_dump())  # Dumping renders its messages.
    with _drawing, matplotlib.rc_context(_LOOK), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(5.6, 3.6), layout="constrained")
        axes = figure.subplots()
        lines = {series.name: _plot(axes, series, chart) for series in chart.series}
        if chart.z_label:
            figure.colorbar(axes.collections[0], label=chart.z_label)
        if chart.logarithmic:
            axes.set(xscale="log", yscale="log")
            for axis in (axes.xaxis, axes.yaxis):
                axis.set(major_formatter="{x:g}", minor_formatter="")
        axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
        axes.update_datalim([(chart.series[0].x[0], y) for y in chart.y_range or ()])
        axes.margins(0.06)
        if chart.x_names:
            names = list(map(_shortened, chart.x_names))
            is_crowded = max(map(_width, names)) * len(list(filter(None, names))) > _room(chart)
            axes.set_xticks(range(len(names)), names, **(_SLANTED if is_crowded else {}))
        elif not chart.logarithmic and all(x.is_integer() for series in chart.series for x in series.x):
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        if chart.y_names:
            axes.set_yticks(range(len(chart.y_names)), list(map(_shortened, chart.y_names)))
        if len(lines) > 1:
            axes.legend(list(lines.values()), list(lines), fontsize="small")
        figure.savefig(picture, format=file_format, dpi=150, metadata={"Date": None})
    return picture.getvalue()


def _matrix(axes: Any, series: Series) -> Any:
    """Shade each count by its share of its row, so that a rare grade is seen."""
    counts = np.reshape(series.z or [], (int(max(series.y)) + 1, -1))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, f"{count:,.0f}", ha="center", va="center", color=colour)
    axes.grid(False)
    return axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")


def _grades(axes: Any, series: Series, grades: list[str]) -> Any:
    cells = np.ma.masked_less(np.reshape(series.z or [], (int(max(series.y)) + 1, -1)), 0)
    room = _HEAT_MAP_LETTERS // cells.shape[1]
    names_fit = max(map(_width, grades)) <= room
    for (row, column), grade in np.ma.ndenumerate(cells):
        words = grades[int(grade)] if names_fit else int(grade) + 1
        axes.text(column, row, words, ha="center", va="center", fontsize="x-small")
    if not names_fit:
        axes.set_title(
            "   ".join(f"{number}: {name}" for number, name in enumerate(grades, 1)), fontsize="x-small", wrap=True
        )
    axes.grid(False)
    return axes.imshow(cells, cmap=_RISK, vmin=0, vmax=len(grades) - 1, aspect="auto")


def _width(text: str) -> int:
    """Count a Chinese character as two letters."""
    return sum(1 + (east_asian_width(character) in "WF") for character in text)


def _shortened(name: str) -> str:
    """Cut the middle out of a long name, since its end may be a period or a number."""
    if _width(name) <= _NAME_LETTERS:
        return name
    kept = max(n for n in range(1, _NAME_LETTERS) if _width(name[:n] + name[-n:]) < _NAME_LETTERS)
    return f"{name[:kept]}…{name[-kept:]}"


def _room(chart: Chart) -> int:
    """Count the letters that fit along the x axis, beside any names of rows."""
    return _AXIS_LETTERS - max((_width(_shortened(name)) for name in chart.y_names or ()), default=0)


def _plot(axes: Any, series: Series, chart: Chart) -> Any:
    if series.style == "bars":
        return axes.bar(series.x, series.y, color=_STYLES["line"]["color"])
    if series.style == "matrix":
        return _matrix(axes, series)
    if series.style == "grades":
        return _grades(axes, series, list(chart.z_names or ()))
    if series.z is None:
        return axes.plot(series.x, series.y, **_STYLES[series.style])[0]
    every = [z for each in chart.series for z in each.z or ()]
    size = 160 if series.style == "cells" else 14
    return axes.scatter(
        series.x,
        series.y,
        size,
        series.z,
        marker="s",
        cmap="viridis_r",
        vmin=min(every),
        vmax=median(chart.series[0].z or every),
    )
