// The histogram of how far each case moved against the baseline.

const BINS_A_SIDE = 8;

function drawChanges() {
  const metric = byId("metric").value;
  const moved = data.rows.filter((row) => Object.hasOwn(row.gains ?? {}, metric));
  const gains = moved.map((row) => row.gains[metric]);
  const widest = gains.reduce((most, gain) => Math.max(most, Math.abs(gain)), 0);

  const counts = Array(2 * BINS_A_SIDE).fill(0);
  for (const gain of gains) {
    const step = Math.ceil((Math.abs(gain) / widest) * BINS_A_SIDE);
    counts[gain < 0 ? BINS_A_SIDE - step : BINS_A_SIDE + step - 1]++;
  }
  const tallest = Math.max(...counts);
  const bars = counts.map((count) => {
    const bar = element("div", "", count && element("span", "", thousands(count)));
    bar.style.height = count ? `${Math.max(2, (100 * count) / tallest)}%` : "0";
    return bar;
  });
  bars.splice(BINS_A_SIDE, 0, element("div", "zero"));

  const losses = gains.filter((gain) => gain < 0).length;
  const worse = `${thousands(losses)} worse`;
  const better = `${thousands(gains.length - losses)} better`;
  byId("plot").replaceChildren(...bars);
  byId("plot").setAttribute("aria-label", `${worse}, ${better}, by up to ${rounded(widest)}`);
  byId("plot-low").textContent = `← ${worse} (the edge is ${rounded(widest)})`;
  byId("plot-high").textContent = `${better} →`;
}

function setUpChanges() {
  const metrics = new Set(data.rows.flatMap((row) => Object.keys(row.gains ?? {})));
  // Passing has only two sizes, so a score comes first.
  if (metrics.delete(PASSED)) metrics.add(PASSED);
  if (!metrics.size || !byId("changes")) return;

  for (const metric of metrics) byId("metric").append(new Option(metric, metric));
  byId("metric").addEventListener("change", drawChanges);
  byId("changes").addEventListener("toggle", drawChanges);
  byId("changes").hidden = false;
}

setUpChanges();
