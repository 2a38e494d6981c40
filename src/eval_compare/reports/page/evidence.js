// Drawing one case. An entry is the rows of one id, one for each model.

const PASSED = "passed";
const EFFECT_LABELS = { block: "blocks", review: "review" };
const MODELS_IN_A_LINE = 6;
const KEPT_AROUND_A_CHANGE = 160;
const KEPT_OF_PLAIN_TEXT = 400;

// A long stretch that did not change is folded, so that every change is in sight.
function folded(text, kept) {
  if (text.length <= 3 * kept) return [text];
  const middle = text.slice(kept, -kept);
  const unfold = button("unfold", `${thousands(middle.length)} more characters`, () => {
    const block = unfold.parentNode;
    unfold.replaceWith(middle);
    block.normalize();
    block.tabIndex = -1;
    block.focus({ preventScroll: true });
  });
  return [text.slice(0, kept), unfold, text.slice(-kept)];
}

function drawText(pieces, isBaseline) {
  const block = element("pre");
  const kept = pieces.length > 1 ? KEPT_AROUND_A_CHANGE : KEPT_OF_PLAIN_TEXT;
  for (const [text, changed] of pieces) {
    if (changed) block.append(element(isBaseline ? "del" : "ins", "", text));
    else block.append(...folded(text, kept));
  }
  return block;
}

function labelled(label, ...content) {
  return element("div", "exhibit", element("span", "label", label), " ", ...content);
}

// The start of a conversation would push what the system did out of sight.
function foldTurns(early) {
  if (!early.length) return;
  const summary = element("summary", "label", plural(early.length, "more turn"));
  const fold = element("details", "exhibit", summary);
  early[0].before(fold);
  fold.append(element("div", "exhibits", ...early));
}

// A text of the baseline stands beside the candidate's, which follows it.
function drawExhibits(exhibits) {
  const grid = element("div", "exhibits");
  let early = [];
  let waiting = null;
  for (const { label, note = [], text = [], isBaseline, isEarlyTurn } of exhibits) {
    const node = labelled(label, prose(note), text.length && drawText(text, isBaseline));
    if (waiting && !isBaseline) {
      waiting.classList.add("half");
      node.classList.add("half");
    }
    waiting = isBaseline ? node : null;
    grid.append(node);
    if (isEarlyTurn) {
      early.push(node);
    } else {
      foldTurns(early);
      early = [];
    }
  }
  return grid;
}

function drawHistory(row) {
  const metric = row.metric ?? PASSED;
  const chip = (value, prefix = "") => {
    if (value == null) return element("span", "chip quiet", `${prefix}no result`);
    if (metric !== PASSED) return element("span", "chip", prefix + rounded(value));
    if (value === 1) return element("span", "chip better", `${prefix}pass`);
    const text = value === 0 ? "fail" : `${rounded(value * 100)}%`;
    return element("span", "chip worse", prefix + text);
  };
  const earlier = row.history.toReversed().map((value) => chip(value));
  const now = chip(row.now, "now: ");
  now.classList.add("now");
  const label = `${metric === PASSED ? "Results" : metric} on the base branch, oldest first`;
  return labelled(label, element("div", "history", ...earlier, now));
}

// Scores jitter, so only a finding is red, and only a case that came to pass is green.
function toneOf(row) {
  if (row.effect && row.status === "regressed") return "worse";
  const cameToPass = row.gains?.[PASSED] > 0 && !row.failing;
  return cameToPass && row.status === "improved" ? "better" : "";
}

function drawResult(row) {
  const remarks = (row.remarks ?? []).map((remark) => prose(remark, "quiet"));
  const model = row.model && element("span", "model-name", row.model);
  return element("span", "result", model, prose(row.what, toneOf(row)), ...remarks);
}

function drawEffect(effect) {
  if (data.isAccepted) return element("span", "badge", "accepted");
  return element("span", `badge ${effect}`, EFFECT_LABELS[effect]);
}

function drawSummary(entry) {
  const [first] = entry;
  const results = entry.slice(0, MODELS_IN_A_LINE).map(drawResult);
  if (entry.length > results.length) {
    const others = plural(entry.length - results.length, "more model");
    results.push(element("span", "result quiet", others));
  }
  return element(
    "summary",
    entry.length > 1 ? "several" : "",
    first.effect && drawEffect(first.effect),
    element("b", "case-id", first.id),
    first.severity && element("span", first.serious ? "chip serious" : "chip", first.severity),
    ...results,
  );
}

// How many exhibits at the start, such as the input, are the same under every model.
function countShared(entry) {
  if (entry.length === 1) return 0;
  const isShared = (exhibit, index) =>
    !exhibit.isBaseline &&
    entry.every((row) => JSON.stringify(row.evidence?.[index]) === JSON.stringify(exhibit));
  const exhibits = entry[0].evidence ?? [];
  let count = 0;
  while (count < exhibits.length && isShared(exhibits[count], count)) count++;
  return count;
}

function drawBody(entry, address) {
  const body = element("div", "body");
  const shared = countShared(entry);
  if (shared) body.append(drawExhibits(entry[0].evidence.slice(0, shared)));
  for (const row of entry) {
    if (entry.length > 1) body.append(element("h3", "", drawResult(row)));
    const grid = drawExhibits(row.evidence?.slice(shared) ?? []);
    if (row.history?.some((value) => value !== null)) grid.append(drawHistory(row));
    body.append(grid);
  }
  const [first] = entry;
  const link = element("a", "", "Link to this case");
  link.href = address;
  const why = first.effect ? `Finding: ${first.kind}` : `Not a finding: ${first.group}`;
  const reason = element("span", "quiet", why);
  const tags = first.tags && element("span", "quiet", `Tags: ${first.tags.join(", ")}`);
  body.append(element("p", "tally small", reason, tags, link));
  return body;
}

document.querySelectorAll(".shared-edit").forEach((section, index) => {
  section.append(drawExhibits(data.edits[index]));
});
