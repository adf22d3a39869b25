// Draws a result's charts with Plotly.

const BLUE = "#1f5fa8";
const STYLES = {
  line: { mode: "lines+markers", line: { color: BLUE }, marker: { size: 8 } },
  curve: { mode: "lines" },
  points: { mode: "markers", marker: { color: BLUE, opacity: 0.5, size: 7 } },
  highlight: { mode: "markers", marker: { symbol: "circle-open", size: 18, color: "#c2410c", line: { width: 3 } } },
  guide: { mode: "lines", line: { color: "#8a929b", dash: "dash", width: 1 }, hoverinfo: "skip" },
  bars: { type: "bar", marker: { color: BLUE } },
};

// Plotly reads a little HTML in any text.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

// Each count is shaded by its share of its row, so that a rare grade is seen.
function matrix(series, chart) {
  const width = chart.x_names.length;
  const counts = chart.y_names.map((_, row) => series.z.slice(row * width, (row + 1) * width));
  const z = counts.map((row) => row.map((count) => count / Math.max(1, row.reduce((a, b) => a + b))));
  const colorscale = [[0, "#f4f8fc"], [1, BLUE]];
  return { type: "heatmap", z, text: counts, texttemplate: "%{text:,}", zmin: 0, zmax: 1, colorscale, showscale: false, xgap: 2, ygap: 2, hoverinfo: "skip" };
}

// A Chinese character is as wide as two letters.
const widest = (names) => Math.max(...names.map((name) => name.length + name.replace(/[^\u2e80-\uffef]/g, "").length));
const gradesFit = (chart) => widest(chart.z_names) * chart.x_names.length <= 56;

function grades(series, chart) {
  const width = chart.x_names.length;
  const z = chart.y_names.map((_, row) => series.z.slice(row * width, (row + 1) * width).map((grade) => (grade < 0 ? null : grade)));
  const text = z.map((row) => row.map((grade) => plain(chart.z_names[grade] ?? "")));
  const numbers = z.map((row) => row.map((grade) => (grade === null ? "" : `${grade + 1}`)));
  const colorscale = [[0, "#cfe8d5"], [0.5, "#fdf0b8"], [1, "#f2937f"]];
  return { type: "heatmap", z, text: gradesFit(chart) ? text : numbers, hovertext: text, texttemplate: "%{text}", zmin: 0, zmax: chart.z_names.length - 1, colorscale, showscale: false, xgap: 2, ygap: 2, hoverinfo: "text" };
}

function trace(series, chart) {
  if (series.style === "grades") return grades(series, chart);
  if (series.style === "bars") return { x: series.y, y: series.x, orientation: "h", hovertext: chart.y_names.map(plain), hoverinfo: "x+text", ...structuredClone(STYLES.bars) };
  if (series.style === "matrix") return matrix(series, chart);
  const hovertext = chart.x_names ? series.x.map((x) => plain(chart.x_names[x] ?? "")) : series.z?.map((z) => `${chart.z_label} ${z.toPrecision(4)}`);
  const cells = { mode: "markers", marker: { symbol: "square", size: series.style === "cells" ? 17 : 5, line: { color: "#fff", width: 0.5 }, color: series.z, coloraxis: "coloraxis" } };
  const hoverinfo = chart.x_names ? "y+text" : "x+y+text";
  return { name: shortened(series.name, 48), x: series.x, y: series.y, hovertext, hoverinfo, ...structuredClone(STYLES[series.style] ?? cells) };
}

// Cuts the middle out of a long name, since its end may be a period or a number.
function shortened(name, most) {
  const letters = [...name];
  const cut = (kept) => `${letters.slice(0, kept).join("")}…${letters.slice(-kept).join("")}`;
  let kept = most;
  if (widest([name]) <= most) return plain(name);
  while (kept > 1 && widest([cut(kept)]) > most) kept -= 1;
  return plain(cut(kept));
}

// Bars lie flat, so that their names can be read.
function turned(chart) {
  if (chart.series[0].style !== "bars") return chart;
  return { ...chart, x_label: chart.y_label, y_label: chart.x_label, x_names: null, y_names: chart.x_names };
}

function drawChart(element, given) {
  const chart = turned(given);
  element.hidden = false;
  if (chart.y_names?.length > 6) element.style.height = `${(chart.x_names ? 13 : 8) + 1.4 * chart.y_names.length}rem`;
  const [across, upright] = [element.clientWidth / 8, element.clientHeight / 9].map(Math.floor);
  const axis = (label, room) => ({ title: { text: shortened(label, room), standoff: 8 }, automargin: true, gridcolor: "#edf0f3", zeroline: false, type: chart.logarithmic ? "log" : "linear" });
  const [xaxis, yaxis] = [axis(chart.x_label, across), axis(chart.y_label, upright)];
  const shorten = (name) => shortened(name, Math.min(28, Math.max(12, across >> 1)));
  if (chart.x_names) Object.assign(xaxis, { tickvals: [...chart.x_names.keys()], ticktext: chart.x_names.map(shorten), showgrid: false });
  else if (chart.series[0].variants) xaxis.tickvals = [...new Set(chart.series.flatMap((series) => series.x))];
  if (chart.x_names && !chart.y_names) delete xaxis.title.standoff; // With names only at its ends, Plotly puts the title at infinity.
  if (chart.y_names) Object.assign(yaxis, { tickvals: [...chart.y_names.keys()], ticktext: chart.y_names.map(shorten), showgrid: false, autorange: "reversed", ticklabelstandoff: 4 });
  if (chart.series[0].style === "grades") {
    if (widest(chart.x_names) * chart.x_names.length > 48) xaxis.tickangle = -35;
    const key = chart.z_names.map((name, grade) => `${grade % 3 ? "   " : "<br>"}${grade + 1}: ${shortened(name, 20)}`);
    if (!gradesFit(chart)) xaxis.title = { text: key.join("").slice(4), font: { size: 11 }, standoff: 8 };
  }
  if (chart.z_label) xaxis.dtick = yaxis.dtick = 1;
  else if (chart.logarithmic) for (const each of [xaxis, yaxis]) Object.assign(each, { minorloglabels: "complete", nticks: 6 });
  // Colours stop at the median, so that they tell the good cells apart.
  const heights = chart.series[0].z?.toSorted((a, b) => a - b) ?? [];
  if (chart.y_range) yaxis.autorangeoptions = { include: chart.y_range };
  const layout = {
    xaxis,
    yaxis,
    colorway: [BLUE, "#c2410c", "#15803d", "#7e22ce", "#a16207", "#0e7490"],
    coloraxis: { cmin: heights[0], cmax: heights[heights.length >> 1], colorscale: "Viridis", reversescale: true, colorbar: { title: { text: shortened(chart.z_label, upright), side: "right" }, thickness: 12, outlinewidth: 0 } },
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    font: { family: getComputedStyle(element).fontFamily, color: "#3d4752" },
    hovermode: "closest",
    legend: { orientation: "h", yanchor: "bottom", y: 1 },
    margin: { l: 10, r: 10, t: 16, b: 10 },
    showlegend: chart.series.length > 1,
  };
  const traces = chart.series.map((series) => trace(series, chart));
  return Plotly.react(element, traces, layout, { displayModeBar: false, responsive: true });
}

function save(element, title, format) {
  const above = element.layout.showlegend ? 100 : 60;
  const heading = { text: shortened(title, 84), x: 0.5, y: 1, yanchor: "top", pad: { t: 18 } };
  const layout = { ...structuredClone(element.layout), title: heading, margin: { l: 20, r: 20, t: above, b: 20 } };
  const height = Math.max(500, element.clientHeight + above);
  return Plotly.downloadImage({ data: element.data, layout }, { format, filename: title, width: 800, height, scale: 2 });
}

for (const element of document.querySelectorAll("[data-chart]")) {
  const chart = JSON.parse(element.dataset.chart);
  drawChart(element, chart).then(() => {
    element.on("plotly_click", ({ points: [point] }) => {
      const variant = chart.series[point.curveNumber].variants?.[point.pointNumber];
      if (variant) location.assign(`?variant=${encodeURIComponent(variant)}`);
    });
  });
  for (const button of element.parentNode.querySelectorAll("[data-save]")) {
    button.addEventListener("click", () => save(element, chart.title, button.dataset.save));
  }
}
