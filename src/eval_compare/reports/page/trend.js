// The trend's charts, and its grid of cases by runs. The address holds what the grid shows.

const ROWS_AT_ONCE = 60;
const MOST_TICKS = 8;
const LONGEST_NAME = 40;
const runCount = data.runs.length;
let rowLimit = ROWS_AT_ONCE;
let shownCases = [];
let cursor = { row: 0, run: runCount - 1 };

// The address.

function readAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const event = data.events.find(({ id }) => id === address.get("step"));
  const asked = Number.parseInt(address.get("series"));
  const places = [asked, event?.series[0], data.events[0]?.series[0], 0];
  return {
    event,
    series: places.find((place) => data.series[place]),
    search: address.get("search") ?? "",
    chosen: address.get("case") ?? "",
  };
}

function addressOf({ event, series, search = "", chosen = "" }) {
  const parts = { step: event?.id ?? "", series, search, case: chosen };
  return `#${new URLSearchParams(Object.entries(parts).filter(([, part]) => part !== ""))}`;
}

function go(changes, { replace = false } = {}) {
  const address = addressOf({ ...readAddress(), chosen: "", ...changes });
  if (replace) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
  rowLimit = ROWS_AT_ONCE;
  drawGrid();
}

// What charts and the grid share.

// Where a run's middle is, in percent of the width.
const across = (run) => (100 * (run + 0.5)) / runCount;
const isKnown = (value) => typeof value === "number";
const shownValue = (series, value) => (series.isRate ? `${rounded(100 * value)}%` : rounded(value));

function marks(series) {
  const events = data.events.filter((event) => event.series.includes(series));
  return events.map((event) => {
    const link = element("a", "sign");
    link.href = addressOf({ event, series });
    link.title = event.title;
    link.setAttribute("aria-label", event.title);
    const node = element("div", `mark ${event.kind}`, link);
    node.style.left = `${across(event.start - 0.5)}%`;
    if (["slide", "errors"].includes(event.kind)) {
      node.style.width = `${(100 * (event.stop - event.start)) / runCount}%`;
    }
    return node;
  });
}

function ticks() {
  const every = [1, 2, 5, 10, 25, 50, 100].find((size) => runCount / size <= MOST_TICKS) ?? 500;
  const axis = element("div", "ticks");
  for (let number = 1; number <= runCount; number++) {
    if (number > 1 && number % every) continue;
    const tick = element("span", "", String(number));
    tick.style.left = `${across(number - 1)}%`;
    axis.append(tick);
  }
  return axis;
}

// Charts.

function line(means, low, high) {
  const SVG = "http://www.w3.org/2000/svg";
  let steps = "";
  means.forEach((value, run) => {
    if (!isKnown(value)) return;
    const point = `${across(run)} ${(100 * (high - value)) / (high - low)}`;
    // A line of no length shows a run that has no neighbour.
    steps += isKnown(means[run - 1]) ? `L${point}` : `M${point}h0`;
  });
  const path = document.createElementNS(SVG, "path");
  path.setAttribute("d", steps);
  const picture = document.createElementNS(SVG, "svg");
  picture.setAttribute("viewBox", "0 0 100 100");
  picture.setAttribute("preserveAspectRatio", "none");
  picture.append(path);
  return picture;
}

// A chart spans the metric's whole scale, so that noise looks as small as it is.
function drawChart(figure, place) {
  const series = data.series[place];
  const values = [...series.scale, ...series.means.filter(isKnown)];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const ends = [high, low].map((value) => element("span", "", shownValue(series, value)));
  if (series.lowerIsBetter) figure.querySelector(".runs")?.append(". Lower is better");
  figure.append(
    element("div", "values", ...ends),
    element("div", "plot", line(series.means, low, high), ...marks(place)),
    ticks(),
  );
}

// The grid.

function cell(series, value, isCached) {
  if (!isKnown(value)) return element("i", value ?? "");
  const [low, high] = series.scale;
  const share = Math.min(1, Math.max(0, (value - low) / (high - low)));
  const node = element("i", isCached ? "scored cached" : "scored");
  node.style.setProperty("--good-share", `${100 * (series.lowerIsBetter ? 1 - share : share)}%`);
  return node;
}

function caseRow(state, [name, values, cached], row) {
  const series = data.series[state.series];
  const cells = values.map((value, run) => cell(series, value, cached.includes(run)));
  cells.forEach((node, run) => node.addEventListener("pointerenter", () => moveCursor(row, run)));
  if (state.event) cells[state.event.start].classList.add("first");
  const className = name === state.chosen ? "row chosen" : "row";
  return element("div", className, element("div", "name", name), element("div", "cells", ...cells));
}

function casesFor({ series, event, search }) {
  const ofEvent = new Set(event?.cases);
  const wanted = search.toLowerCase();
  return data.series[series].cases.filter(
    ([name]) => (!ofEvent.size || ofEvent.has(name)) && name.toLowerCase().includes(wanted),
  );
}

function drawControls({ series, event, search }) {
  byId("series").value = series;
  byId("step").value = event?.id ?? "";
  if (byId("search").value !== search) byId("search").value = search;
  const { scale, lowerIsBetter } = data.series[series];
  const ends = scale.map((value) => shownValue(data.series[series], value));
  [byId("worst").textContent, byId("best").textContent] = lowerIsBetter ? ends.reverse() : ends;
  byId("grid-axis").replaceChildren(ticks(), ...marks(series));
}

function drawGrid() {
  const state = readAddress();
  const found = casesFor(state);
  const chosen = found.findIndex(([name]) => name === state.chosen);
  shownCases = found.slice(0, Math.max(rowLimit, chosen + 1));
  const longest = Math.max(0, ...shownCases.map(([name]) => name.length));

  drawControls(state);
  byId("by-case").style.setProperty("--names", `${0.47 * Math.min(longest, LONGEST_NAME)}rem`);
  byId("grid").replaceChildren(...shownCases.map((each, row) => caseRow(state, each, row)));
  const { size } = data.series[state.series];
  byId("shown").textContent = `${thousands(shownCases.length)} of ${plural(size, "case")}.`;
  byId("more").hidden = shownCases.length === found.length;
  byId("readout").textContent = "Point at a result, or move through them with the arrow keys.";
  cursor = { row: Math.max(0, chosen), run: state.event?.start ?? runCount - 1 };
  if (chosen >= 0) moveCursor(cursor.row, cursor.run);
}

function moveCursor(row, run) {
  const node = byId("grid").children[row]?.lastChild.children[run];
  if (!node) return;
  cursor = { row, run };
  byId("grid").querySelector(".cursor")?.classList.remove("cursor");
  node.classList.add("cursor");
  const [name, values, cached] = shownCases[row];
  const series = data.series[readAddress().series];
  let result = isKnown(values[run]) ? shownValue(series, values[run]) : (values[run] ?? "not run");
  if (cached.includes(run)) result += " (cached)";
  byId("readout").textContent = `${name}: ${result} in run ${run + 1}, ${data.runs[run]}`;
}

function onKey(event) {
  const { row, run } = cursor;
  const target = {
    ArrowLeft: [row, run - 1],
    ArrowRight: [row, run + 1],
    ArrowUp: [row - 1, run],
    ArrowDown: [row + 1, run],
    Home: [row, 0],
    End: [row, runCount - 1],
  }[event.key];
  if (!target || event.altKey || event.metaKey) return;
  event.preventDefault();
  moveCursor(...target);
  byId("grid").children[cursor.row]?.scrollIntoView({ block: "nearest" });
}

function followAddress() {
  rowLimit = ROWS_AT_ONCE;
  drawGrid();
  if (!location.hash) return;
  byId("by-case").scrollIntoView();
  byId("grid").querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
}

function followLink(click) {
  const link = click.target.closest('a[href^="#"]');
  if (!link || click.ctrlKey || click.metaKey || click.shiftKey) return;
  click.preventDefault();
  if (link.hash !== location.hash) history.pushState(null, "", link.hash);
  followAddress();
  byId("grid").focus({ preventScroll: true });
}

// An event may not have reached the series that is shown. It then brings its own.
function chooseEvent(id) {
  const event = data.events.find((each) => each.id === id);
  const { series } = readAddress();
  go({ event, series: !event || event.series.includes(series) ? series : event.series[0] });
}

function setUpGrid() {
  data.series.forEach(({ title }, place) => byId("series").add(new Option(title.join(""), place)));
  data.events.forEach(({ title, id }) => byId("step").add(new Option(title, id)));
  byId("series").addEventListener("change", ({ target }) => go({ series: target.value }));
  byId("step").addEventListener("change", ({ target }) => chooseEvent(target.value));
  byId("search").addEventListener("input", ({ target }) => {
    go({ search: target.value }, { replace: readAddress().search !== "" });
  });
  byId("more").addEventListener("click", () => {
    rowLimit = shownCases.length + 4 * ROWS_AT_ONCE;
    drawGrid();
  });
  byId("grid").addEventListener("keydown", onKey);
  byId("grid").addEventListener("focus", () => moveCursor(cursor.row, cursor.run));
  document.addEventListener("click", followLink);
  addEventListener("popstate", followAddress);
  followAddress();
}

document.querySelectorAll("figure").forEach(drawChart);
if (data.series.length) setUpGrid();
