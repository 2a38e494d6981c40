// The list of cases. The address holds the filters and the open cases, and the list follows it.

const CASES_A_PAGE = 50;
const ALL = "all";
const FINDINGS = "findings";
const { rows } = data;
const FINDING_IDS = new Set(rows.filter((row) => row.effect).map((row) => row.id));
const FIRST_VIEW = FINDING_IDS.size ? FINDINGS : ALL;

// Each menu, and the values under which it lists a row.
const MENUS = {
  show: (row) => {
    if (!row.effect) return [ALL, row.group];
    return [ALL, FINDINGS, row.effect, row.kind];
  },
  status: (row) => [row.status],
  model: (row) => (row.model ? [row.model] : []),
  severity: (row) => (row.severity ? [row.severity] : []),
  tag: (row) => row.tags ?? [],
};
const FILTERS = [...Object.keys(MENUS), "search"];

let entries = [];
let isTyping = false;

// The address.

function readAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const state = { open: address.getAll("case"), length: Number(address.get("length")) || 0 };
  for (const name of FILTERS) state[name] = address.get(name) ?? "";
  if (!state.show) state.show = state.open.every((id) => FINDING_IDS.has(id)) ? FIRST_VIEW : ALL;
  if (location.hash) return state;

  // With several findings, an open one would push the others out of sight.
  if (FINDING_IDS.size === 1) state.open = [...FINDING_IDS];
  if (data.gotBetter && rows.some((row) => row.status === "improved")) state.status = "improved";
  return state;
}

function addressOf(state) {
  const address = new URLSearchParams();
  for (const name of FILTERS) {
    if (state[name]) address.set(name, state[name]);
  }
  if (state.length) address.set("length", state.length);
  for (const id of state.open) address.append("case", id);
  // GitHub leaves punctuation at the end of a pasted address out of its link.
  return `#${address}`.replace(/[.*_]$/, (last) => `%${last.charCodeAt(0).toString(16)}`);
}

function go(changes, { replace = false } = {}) {
  const address = addressOf({ ...readAddress(), open: [], length: 0, ...changes });
  if (replace) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
  draw();
}

// Filtering.

function searchText(row) {
  if (row.searchText === undefined) {
    const texts = [row.id, row.model, row.severity, ...(row.tags ?? []), row.what.join("")];
    for (const remark of row.remarks ?? []) texts.push(remark.join(""));
    for (const { note = [], text: pieces = [] } of row.evidence ?? []) {
      texts.push(note.join(""), pieces.map(([text]) => text).join(""));
    }
    row.searchText = texts.join("\n").toLowerCase();
  }
  return row.searchText;
}

function searched(search) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const found = rows.filter((row) => words.every((word) => searchText(row).includes(word)));
  const isExact = (row) => row.id.toLowerCase() === search.trim().toLowerCase();
  return found.filter(isExact).concat(found.filter((row) => !isExact(row)));
}

function filtered(candidates, state, ignoredMenu) {
  const chosen = Object.keys(MENUS).filter((name) => state[name] && name !== ignoredMenu);
  return candidates.filter((row) => chosen.every((name) => MENUS[name](row).includes(state[name])));
}

function entriesOf(matching) {
  const byCase = new Map();
  for (const row of matching) {
    if (!byCase.has(row.id)) byCase.set(row.id, []);
    byCase.get(row.id).push(row);
  }
  return [...byCase.values()];
}

// How many cases each value of a menu would list.
function countCases(matching, name) {
  const cases = new Map();
  for (const row of matching) {
    for (const value of MENUS[name](row)) {
      if (!cases.has(value)) cases.set(value, new Set());
      cases.get(value).add(row.id);
    }
  }
  return (value) => cases.get(value)?.size ?? 0;
}

// The menus.

function addOption(parent, value, label = value) {
  const option = new Option(label, value);
  option.dataset.label = label;
  parent.append(option);
}

function fillShowMenu() {
  const addGroup = (label, values) => {
    const group = element("optgroup");
    group.label = label;
    for (const value of new Set(values)) addOption(group, value);
    if (group.childElementCount) byId("show").append(group);
  };
  const findings = rows.filter((row) => row.effect);
  const effects = new Set(findings.map((row) => row.effect));
  addOption(byId("show"), FINDINGS, "Findings");
  if (effects.has("block")) addOption(byId("show"), "block", "Findings that block");
  if (effects.has("review")) addOption(byId("show"), "review", "Findings to review");
  addOption(byId("show"), ALL, "All");
  addGroup("Findings, by kind", findings.map((row) => row.kind));
  addGroup("Not findings", rows.filter((row) => !row.effect).map((row) => row.group));
}

function fillMenu(name) {
  const values = new Set(rows.flatMap(MENUS[name]));
  byId(name).append(new Option("Any", ""));
  const ordered = [...values].sort();
  if (name === "severity") {
    const ranks = new Map(rows.map((row) => [row.severity, row.rank ?? 0]));
    ordered.sort((first, second) => ranks.get(second) - ranks.get(first));
  }
  for (const value of ordered) addOption(byId(name), value);
  const narrows = values.size > 1 || rows.some((row) => MENUS[name](row).length < values.size);
  byId(name).parentNode.hidden = !narrows;
}

function drawMenu(name, chosen, count) {
  const menu = byId(name);
  // An address can come from another run's page. A value that is not here must still show.
  if (![...menu.options].some((option) => option.value === chosen)) addOption(menu, chosen);
  if (chosen) menu.parentNode.hidden = false;
  menu.value = chosen;
  for (const option of menu.options) {
    if (option.value) option.text = `${option.dataset.label} (${thousands(count(option.value))})`;
  }
}

// The list.

function drawCase(entry, isOpen) {
  const { id } = entry[0];
  const details = element("details", "case", drawSummary(entry));
  const fill = () => {
    if (details.childElementCount > 1) return;
    const { show } = readAddress();
    details.append(drawBody(entry, addressOf({ show, open: [id] })));
  };
  details.open = isOpen;
  if (isOpen) fill();
  details.addEventListener("toggle", () => {
    fill();
    const state = readAddress();
    if (!details.isConnected || state.open.includes(id) === details.open) return;
    state.open = details.open ? [...state.open, id] : state.open.filter((other) => other !== id);
    history.replaceState(null, "", addressOf(state));
  });
  return details;
}

function drawCasesUpTo(length) {
  const list = byId("cases");
  const { open } = readAddress();
  for (const entry of entries.slice(list.childElementCount, length)) {
    list.append(drawCase(entry, open.includes(entry[0].id)));
  }
  byId("more").hidden = list.childElementCount === entries.length;
}

// An open case that is far down the list moves to its top, so that a link to it shows it.
function withOpenCasesInSight(ordered, open, length) {
  const later = ordered.slice(length);
  const isOpen = (entry) => open.includes(entry[0].id);
  const closed = later.filter((entry) => !isOpen(entry));
  return later.filter(isOpen).concat(ordered.slice(0, length), closed);
}

function drawCounts(state, matching, casesInAll) {
  let text = entries.length ? plural(entries.length, "case") : "No case matches";
  if (matching.length > entries.length) {
    text += `, with ${plural(matching.length, "result")} (one per case and model)`;
  }
  const unlisted = state.open.find((id) => !matching.some((row) => row.id === id));
  if (unlisted !== undefined) text += `. The linked case "${unlisted}" is not among them`;
  if (state.show === ALL) text += ". An unchanged case is listed only if it fails";
  byId("shown").textContent = `${text}.`;

  const others = casesInAll - entries.length;
  byId("widen").hidden = others === 0;
  byId("widen").textContent = `Also show ${thousands(others)} more that changed or fail`;
  byId("clear").hidden = addressOf({ ...state, open: [], length: 0 }) === `#show=${FIRST_VIEW}`;
}

function draw() {
  const state = readAddress();
  const candidates = searched(state.search);
  const counts = {};
  for (const name of Object.keys(MENUS)) {
    counts[name] = countCases(filtered(candidates, state, name), name);
    drawMenu(name, state[name], counts[name]);
  }
  if (byId("search").value !== state.search) byId("search").value = state.search;

  const matching = filtered(candidates, state);
  const length = Math.max(CASES_A_PAGE, state.length);
  entries = withOpenCasesInSight(entriesOf(matching), state.open, length);
  byId("cases").replaceChildren();
  drawCasesUpTo(length);
  drawCounts(state, matching, counts.show(ALL));
}

function followAddress() {
  isTyping = false;
  draw();
  if (location.hash) document.querySelector(".case[open]")?.scrollIntoView({ block: "nearest" });
}

// The controls.

function choose(changes) {
  isTyping = false;
  go(changes);
}

for (const name of Object.keys(MENUS)) {
  if (name === "show") fillShowMenu();
  else fillMenu(name);
  byId(name).addEventListener("change", () => choose({ [name]: byId(name).value }));
}
// One search is one step for Back, however many keys it took.
byId("search").addEventListener("input", () => {
  go({ search: byId("search").value }, { replace: isTyping });
  isTyping = true;
});
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("widen").addEventListener("click", () => {
  choose({ show: ALL });
  byId("show").focus();
});
byId("clear").addEventListener("click", () => {
  const cleared = Object.fromEntries(FILTERS.map((name) => [name, ""]));
  choose({ ...cleared, show: FIRST_VIEW });
  byId("show").focus();
});
byId("more").addEventListener("click", () => {
  const next = byId("cases").childElementCount;
  const length = next + CASES_A_PAGE;
  drawCasesUpTo(length);
  history.replaceState(null, "", addressOf({ ...readAddress(), length }));
  byId("cases").children[next].firstChild.focus();
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== byId("search") && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    byId("search").focus();
  }
});
addEventListener("popstate", followAddress);
followAddress();
