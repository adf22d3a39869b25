"""Charts as pictures."""

import io
import re
import threading
import warnings
from functools import lru_cache
from statistics import median
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator
from matplotlib.transforms import Bbox

from riskmill.core.report.lettering import shortened, width, wrapped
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
_HEAT_MAP_LETTERS, _AXIS_LETTERS, _UPRIGHT_LETTERS, _NAME_LETTERS = 64, 56, 34, 24
_SLANTED: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
_UPRIGHT: dict[str, Any] = {"rotation": 90}
_WIDTH, _HEIGHT, _ROW_HEIGHT, _TITLE_LINE = 5.6, 3.6, 0.2, 0.24  # Inches
_KNOWN = {
    *("Microsoft YaHei", "SimHei", "SimSun", "PingFang SC", "Heiti TC", "Hiragino Sans GB", "Arial Unicode MS"),
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Source Han Sans SC", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei"),
}
_CHINESE = sorted(_KNOWN & set(font_manager.get_font_names()))  # A PNG needs one of these to be installed.
_LOOK: dict[Any, Any] = {
    "svg.fonttype": "none",  # The browser draws the text, so Chinese needs no font.
    "font.family": ["DejaVu Sans", *_CHINESE, "sans-serif"],
    "svg.hashsalt": "riskmill",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": "#e9ecef",
    "legend.frameon": False,
}
# Matplotlib's settings and Python's warning filters are global.
_drawing = threading.Lock()


def draw(chart: Chart, file_format: str = "svg", titled: bool = True) -> bytes:
    """Draw a chart as SVG or PNG. A report, which has captions, leaves out the title."""
    picture = io.BytesIO()
    with _drawing, matplotlib.rc_context(_LOOK), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = _laid_out(chart.model_dump_json())  # Dumping renders its messages.
        title = figure.texts[0]
        title.set_visible(titled)
        above = _TITLE_LINE * (title.get_text().count("\n") + 1.3) if titled else 0
        area = Bbox.from_bounds(0, 0, _WIDTH, figure.get_figheight() + above)
        options = {"pil_kwargs": {"compress_level": 3}} if file_format == "png" else {"metadata": {"Date": None}}
        figure.savefig(picture, format=file_format, dpi=200, bbox_inches=area, **options)
    return picture.getvalue()


def has_font_for(chart: Chart) -> bool:
    """Say whether a PNG can show all of a chart's text."""
    return bool(_CHINESE) or not re.search("[\u2e80-\u9fff]", chart.model_dump_json())


@lru_cache(24)
def _laid_out(rendered: str) -> Figure:
    """Lay a chart out once for all its files. Its title lies above the figure's edge."""
    chart = Chart.model_validate_json(rendered)
    has_bars = chart.series[0].style == "bars"
    if has_bars:  # They lie flat, so that their names can be read.
        turned = {"x_label": chart.y_label, "y_label": chart.x_label, "x_names": None, "y_names": chart.x_names}
        chart = chart.model_copy(update=turned)
    rows = [wrapped(name, _NAME_LETTERS) for name in chart.y_names or ()]
    row_lines = len(rows) * max((name.count("\n") + 1 for name in rows), default=1)
    figure = Figure(figsize=(_WIDTH, max(_HEIGHT, 1.2 + _ROW_HEIGHT * min(row_lines, 36))), layout="constrained")
    figure.text(0.5, 1, wrapped(chart.title, _AXIS_LETTERS), ha="center", va="bottom", size="large", in_layout=False)
    axes = figure.subplots()
    lines = {series.name: _plot(axes, series, chart) for series in chart.series}
    if chart.z_label:
        figure.colorbar(axes.collections[0], label=wrapped(chart.z_label, _UPRIGHT_LETTERS))
    axes.set(xlabel=wrapped(chart.x_label, _AXIS_LETTERS), ylabel=wrapped(chart.y_label, _UPRIGHT_LETTERS))
    axes.update_datalim([(chart.series[0].x[0], y) for y in chart.y_range or ()])
    axes.margins(0.06, 0.02 if has_bars else 0.06)
    _mark_axes(axes, chart)
    if rows:
        names = rows if row_lines <= 36 else [shortened(name, _NAME_LETTERS + 6) for name in chart.y_names or ()]
        axes.set_yticks(range(len(rows)), names, fontsize="small")
    if has_bars:
        axes.invert_yaxis()
        axes.grid(False, axis="y")
    if len(lines) > 1:
        names = [shortened(name, _AXIS_LETTERS) for name in lines]
        columns = max(1, min(len(names), _HEAT_MAP_LETTERS // (max(map(width, names)) + 6)))
        figure.legend(list(lines.values()), names, loc="outside lower center", ncols=columns, fontsize="small")
    figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
    figure.set_layout_engine(None)
    return figure


def _mark_axes(axes: Any, chart: Chart) -> None:
    if chart.logarithmic:
        axes.set(xscale="log", yscale="log")
        for axis in (axes.xaxis, axes.yaxis):
            decades = np.ptp(np.log10(axis.get_view_interval()))
            marks = MaxNLocator(5) if decades < 1 else LogLocator(subs=(1, 2, 5) if decades < 2.5 else (1,))
            axis.set(major_locator=marks, major_formatter="{x:g}", minor_formatter="")
    elif chart.x_names:
        names = [shortened(name, _NAME_LETTERS) for name in chart.x_names]
        is_crowded = max(map(width, names)) * len(list(filter(None, names))) > _room(chart)
        slant = (_UPRIGHT if len(names) > 16 else _SLANTED) if is_crowded else {}
        axes.set_xticks(range(len(names)), names, fontsize="small", **slant)
        axes.figure.set_figheight(axes.figure.get_figheight() + is_crowded * 0.04 * max(map(width, names)))
    elif all(value.is_integer() for each in chart.series for value in (each.y if each.style == "bars" else each.x)):
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))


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
    names_fit = max(map(width, grades)) <= room
    for (row, column), grade in np.ma.ndenumerate(cells):
        words = grades[int(grade)] if names_fit else int(grade) + 1
        axes.text(column, row, words, ha="center", va="center", fontsize="x-small")
    if not names_fit:
        key = "   ".join(f"{number}: {shortened(name, _NAME_LETTERS)}" for number, name in enumerate(grades, 1))
        axes.set_title(wrapped(key, _AXIS_LETTERS, lines=12), fontsize="x-small")
    axes.grid(False)
    return axes.imshow(cells, cmap=_RISK, vmin=0, vmax=len(grades) - 1, aspect="auto")


def _room(chart: Chart) -> int:
    """Count the letters that fit along the x axis, beside any names of rows."""
    return _AXIS_LETTERS - max((min(width(name), _NAME_LETTERS) for name in chart.y_names or ()), default=0)


def _plot(axes: Any, series: Series, chart: Chart) -> Any:
    if series.style == "bars":
        return axes.barh(series.x, series.y, color=_STYLES["line"]["color"])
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
