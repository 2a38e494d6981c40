"use strict";
// Eval text is only ever appended as a text node.
const { cases, passed } = JSON.parse(document.getElementById("data").textContent);
const PAGE = 100;
const BINS = 8;
const MOST_DIFF_CELLS = 4e6;
const byId = (id) => document.getElementById(id);
const short = (value) => String(Number(value.toPrecision(3)));

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

// For each side, which words are outside the longest common subsequence.
function changedWords(a, b) {
  const marks = [a.map(() => true), b.map(() => true)];
  const same = (i, j) => a[i].trimEnd() === b[j].trimEnd();
  let start = 0, endA = a.length, endB = b.length;
  for (; start < endA && start < endB && same(start, start); start++) marks[0][start] = marks[1][start] = false;
  while (endA > start && endB > start && same(endA - 1, endB - 1)) marks[0][--endA] = marks[1][--endB] = false;
  const n = endA - start, m = endB - start;
  if (n * m > MOST_DIFF_CELLS) return marks;
  const longest = Array.from({ length: n + 1 }, () => new Uint16Array(m + 1));
  for (let i = n - 1; i >= 0; i--)
    for (let j = m - 1; j >= 0; j--)
      longest[i][j] = same(start + i, start + j) ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
  for (let i = 0, j = 0; i < n && j < m; ) {
    if (same(start + i, start + j)) marks[0][start + i++] = marks[1][start + j++] = false;
    else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
  return marks;
}

function marked(words, changed, tag) {
  const block = element("pre");
  for (let start = 0, end = 0; start < words.length; start = end) {
    while (end < words.length && changed[end] === changed[start]) end++;
    const text = words.slice(start, end).join("");
    block.append(changed[start] ? element(tag, "", text) : text);
  }
  return block;
}

const part = (title, content) => content && element("div", "", element("h3", "", title), content);
const textPart = (title, text) => text && part(title, element("pre", "", text));

function outputs(item) {
  if (item.identical) return textPart(item.gains ? "Output: identical, only the grade moved" : "Output, before and after", item.after);
  if (!item.before || !item.after) return textPart(item.after ? "Output" : "Output before", item.after || item.before);
  const [a, b] = [item.before, item.after].map((text) => text.match(/[\w'\u00c0-\u052f]+\s*|[^]\s*/gu));
  const [removed, added] = changedWords(a, b);
  return element("div", "sides", part("Before", marked(a, removed, "del")), part("After", marked(b, added, "ins")));
}

function history(item) {
  if (!item.history) return null;
  const isPass = item.metric === passed;
  const label = (value) => (!isPass ? short(value) : value === 1 ? "pass" : value === 0 ? "fail" : `${short(value * 100)}%`);
  const chip = (value, prefix) => element("span", `chip ${isPass ? (value === 1 ? "better" : "worse") : ""}`, prefix + label(value));
  const chips = [...item.history.map((value) => chip(value, "")), "now" in item && chip(item.now, "now: ")];
  return part(`${isPass ? "Passing" : item.metric} on the base branch, oldest first`, element("div", "history", ...chips));
}

function row(item) {
  const details = element("details", "", element("summary", "",
    element("span", `status ${item.status}`, item.status),
    element("b", "", item.id),
    item.severity && element("span", `chip ${item.serious ? "serious" : ""}`, item.severity),
    item.flaky && element("span", "chip", "flaky"),
    item.accepted && element("span", "chip", "accepted"),
    !byId("model").parentNode.hidden && element("span", "quiet", item.model),
    element("span", "", item.what),
    item.record && element("span", "quiet", item.record)));
  details.addEventListener("toggle", () => details.append(element("div", "body",
    textPart("Accepted because", item.accepted),
    element("div", "sides", textPart("Input", item.input), textPart("Expected", item.expected)),
    outputs(item), textPart("Reason", item.reason), textPart("Error", item.error), history(item),
    item.tags && element("p", "quiet", `Tags: ${item.tags.join(", ")}`))), { once: true });
  return details;
}

function plot() {
  const metric = byId("metric").value;
  const gains = matching.filter((item) => item.gains && Object.hasOwn(item.gains, metric)).map((item) => item.gains[metric]);
  const widest = gains.reduce((most, gain) => Math.max(most, Math.abs(gain)), 0);
  const counts = Array(2 * BINS).fill(0);
  for (const gain of gains) {
    const step = Math.ceil((Math.abs(gain) / widest) * BINS);
    counts[gain < 0 ? BINS - step : BINS + step - 1]++;
  }
  const bars = counts.map((count, bin) => {
    const bar = element("div", bin < BINS ? "worse" : "better", count && element("span", "", String(count)));
    bar.style.height = `${count && Math.max(2, (100 * count) / Math.max(...counts))}%`;
    return bar;
  });
  bars.splice(BINS, 0, element("div", "zero"));
  const worse = gains.filter((gain) => gain < 0).length;
  byId("plot").replaceChildren(...bars);
  byId("plot").setAttribute("aria-label", `Cases: ${worse} worse, ${gains.length - worse} better`);
  byId("plot-low").textContent = `← ${worse} worse, by up to ${short(widest)}`;
  byId("plot-high").textContent = `${gains.length - worse} better →`;
}

const facets = {
  status: (item) => [item.status],
  model: (item) => [item.model],
  severity: (item) => (item.severity ? [item.severity] : []),
  tag: (item) => item.tags || [],
};
const searchable = (item) =>
  (item.lowered ??= [item.id, item.input, item.expected, item.before, item.after, item.reason, item.error].join("\n").toLowerCase());
let matching = cases;

function showMore() {
  const list = byId("cases");
  list.append(...matching.slice(list.childElementCount, list.childElementCount + PAGE).map(row));
  byId("more").hidden = list.childElementCount === matching.length;
  byId("shown").textContent = cases.length
    ? `${matching.length.toLocaleString("en")} of ${cases.length.toLocaleString("en")} cases match. Unchanged cases are listed only if they fail.`
    : "No case changed or is failing.";
}

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const chosen = Object.entries(facets).map(([id, valuesOf]) => [byId(id).value, valuesOf]).filter(([value]) => value);
  matching = cases.filter((item) =>
    chosen.every(([value, valuesOf]) => valuesOf(item).includes(value)) && words.every((word) => searchable(item).includes(word)));
  byId("cases").replaceChildren();
  showMore();
  plot();
}

for (const [id, valuesOf] of Object.entries(facets)) {
  const counts = new Map();
  for (const value of cases.flatMap(valuesOf)) counts.set(value, (counts.get(value) || 0) + 1);
  byId(id).append(new Option("All", ""));
  for (const [value, count] of counts) byId(id).append(new Option(`${value} (${count.toLocaleString("en")})`, value));
  byId(id).parentNode.hidden = counts.size < (id === "model" ? 2 : 1);
}
const metrics = [...new Set(cases.flatMap((item) => Object.keys(item.gains || {})))].sort((a, b) => (a === passed) - (b === passed));
byId("metric").append(...metrics.map((metric) => new Option(metric, metric)));
byId("changes").hidden = !metrics.length;

byId("filters").addEventListener("input", filter);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("metric").addEventListener("input", plot);
byId("more").addEventListener("click", () => {
  const next = byId("cases").childElementCount;
  showMore();
  byId("cases").children[next].firstChild.focus();
});
byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  }
});
filter();
byId("cases").firstChild?.setAttribute("open", "");
