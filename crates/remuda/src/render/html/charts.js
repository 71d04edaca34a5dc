// Rows on one axis of time.

// The margin shows the state in which the run ended.
const axisEnd = (data.end || 60) * 1.05;
const percent = (at) => `${(100 * at) / axisEnd}%`;
const ticks = tickTimes();

function tickTimes() {
  const steps = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
  const step = steps.find((step) => axisEnd / step <= 8) ?? Math.ceil(axisEnd / 8 / 86400) * 86400;
  return Array.from({ length: Math.ceil((axisEnd * 0.97) / step) }, (_, index) => index * step);
}

function clock(at) {
  const [hours, minutes, seconds] = [at / 3600, (at / 60) % 60, at % 60].map(Math.floor);
  const two = (part) => String(part).padStart(2, "0");
  return hours > 0 ? `${hours}:${two(minutes)}:${two(seconds)}` : `${minutes}:${two(seconds)}`;
}

function placed(node, from, to) {
  node.style.left = percent(from);
  if (to !== undefined) node.style.width = percent((to ?? axisEnd) - from);
  return node;
}

const during = (from, to) => (to == null ? `from ${clock(from)}` : `from ${clock(from)} to ${clock(to)}`);
const axis = () =>
  el(
    "div.row.axis",
    el("div"),
    el(
      "div.plot",
      ticks.map((at) => placed(el("span", clock(at)), at)),
    ),
  );

function row(label, plot, figures) {
  const grid = ticks.map((at) => placed(el("i.tick"), at));
  return el("div.row", el("div.label", label), el("div.plot", grid, plot), el("div.figures", figures));
}

function svg(tag, attributes, ...children) {
  return fill(set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), children);
}

/**
 * A figure over time. Each of `guides` is a series like `points`, and is drawn dashed.
 * While the figure is below `least`, the chart is hatched.
 */
function stepChart(points, { guides = [], least = 0, noun, spec = "div.chart", word = number }) {
  const valuesOf = (series) => series.map(([, value]) => value);
  const values = valuesOf(points);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const scale = Math.max(...guides.flatMap(valuesOf), high) || 1;
  const y = (value) => 100 - (100 * value) / scale;
  const path = (series) =>
    `M0 ${y(series[0][1])}${series.map(([at, value]) => `H${(1000 * at) / axisEnd}V${y(value)}`).join("")}H1000`;
  const picture = svg(
    "svg",
    { viewBox: "0 0 1000 100", preserveAspectRatio: "none" },
    svg("path", { class: "area", d: `${path(points)}V100H0Z` }),
    svg("path", { class: "line", d: path(points) }),
    guides.filter((guide) => valuesOf(guide).some(Boolean)).map((it) => svg("path", { class: "guide", d: path(it) })),
  );
  const gaps = points.map(
    ([at, value], index) => value < least && placed(el("i.gap"), at, points[index + 1]?.[0] ?? null),
  );
  const chart = el(spec, gaps, picture, el("span.top", word(scale)), el("span.bottom", "0"));
  const [first, lowest, highest, last] = [values[0], low, high, values.at(-1)].map(word);
  return described(chart, `${noun}: ${first} at first, ${lowest} at least, ${highest} at most, ${last} at the end`);
}
