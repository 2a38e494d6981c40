// The trend's charts, and its grid of cases by runs.

const ROWS_AT_ONCE = 60;
const runCount = data.runs.length;
let rowLimit = ROWS_AT_ONCE;

// Where a run's middle is, in percent of the width.
const across = (run) => (100 * (run + 0.5)) / runCount;
const isKnown = (value) => value !== null;

function shownValue(series, value) {
  if (!series.isRate) return rounded(value);
  return `${rounded(100 * Math.min(1, Math.max(0, value)))}%`;
}

function rangeOf(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values.filter(isKnown)) {
    [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return [low, high];
}

function mark({ start, end, down, drift }) {
  const node = element("div", `mark ${down ? "worse" : "better"}`);
  node.append(element("span", "", down ? "▼" : "▲"));
  node.title = `Run ${end + 1}, ${data.runs[end]}`;
  node.style.left = `${across(drift ? start : end - 0.5)}%`;
  if (drift) {
    node.classList.add("drift");
    node.style.width = `${across(end) - across(start)}%`;
  }
  return node;
}

function line(means, low, high) {
  const SVG = "http://www.w3.org/2000/svg";
  let steps = "";
  means.forEach((value, run) => {
    if (!isKnown(value)) return;
    const point = `${across(run)} ${high > low ? (100 * (high - value)) / (high - low) : 50}`;
    // A line of no length shows a run that has no neighbour.
    steps += isKnown(means[run - 1] ?? null) ? `L${point}` : `M${point}h0`;
  });
  const path = document.createElementNS(SVG, "path");
  path.setAttribute("d", steps);
  const picture = document.createElementNS(SVG, "svg");
  picture.setAttribute("viewBox", "0 0 100 100");
  picture.setAttribute("preserveAspectRatio", "none");
  picture.append(path);
  return picture;
}

function chart(series) {
  const [low, high] = rangeOf(series.means);
  const labels = (className, texts) =>
    element("div", `axis ${className}`, ...texts.map((text) => element("span", "", text)));
  const latest = shownValue(series, series.means.findLast(isKnown));
  const remark = ` · latest ${latest}${series.lowerIsBetter ? ", lower is better" : ""}`;
  return element(
    "figure",
    "",
    element("figcaption", "", prose(series.title), element("span", "small quiet", remark)),
    labels("values", [shownValue(series, high), shownValue(series, low)]),
    element("div", "plot", line(series.means, low, high), ...series.marks.map(mark)),
    labels("runs", ["run 1", `run ${runCount}`]),
  );
}

function cells(series, [name, values], low, high) {
  const row = element("div", "cells");
  values.forEach((value, run) => {
    const cell = element("i", isKnown(value) ? "scored" : "");
    if (isKnown(value)) {
      const share = series.lowerIsBetter ? high - value : value - low;
      cell.style.setProperty("--good-share", `${high > low ? (100 * share) / (high - low) : 100}%`);
    }
    cell.addEventListener("pointerenter", () => {
      const result = isKnown(value) ? shownValue(series, value) : "no result";
      byId("readout").textContent = `${name}: ${result} in run ${run + 1}, ${data.runs[run]}`;
    });
    row.append(cell);
  });
  return row;
}

function drawGrid() {
  const series = data.series[byId("series").value];
  const wanted = byId("search").value.toLowerCase();
  const found = series.cases.filter(([name]) => name.toLowerCase().includes(wanted));
  const shown = found.slice(0, rowLimit);
  const [low, high] = series.isRate ? [0, 1] : rangeOf(series.cases.flatMap((row) => row[1]));

  const nodes = [element("div"), element("div", "cells", ...series.marks.map(mark))];
  for (const row of shown) {
    const name = element("div", "name", row[0]);
    name.title = row[0];
    nodes.push(name, cells(series, row, low, high));
  }
  byId("grid").replaceChildren(...nodes);
  byId("shown").textContent = `${thousands(shown.length)} of ${plural(series.size, "case")}.`;
  byId("more").hidden = shown.length === found.length;
}

function showRows(count) {
  rowLimit = count;
  drawGrid();
}

byId("charts").append(...data.series.map(chart));
data.series.forEach(({ title }, index) => byId("series").add(new Option(title.join(""), index)));
byId("series").addEventListener("change", () => showRows(ROWS_AT_ONCE));
byId("search").addEventListener("input", () => showRows(ROWS_AT_ONCE));
byId("more").addEventListener("click", () => showRows(rowLimit + 4 * ROWS_AT_ONCE));
drawGrid();
