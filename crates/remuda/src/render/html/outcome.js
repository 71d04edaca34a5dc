// The page of one rehearsal. Every chart has the same axis of time.

const STATES = { ready: "Ready", silent: "silent, not yet noticed", unknown: "Unknown", notReady: "NotReady" };
const MARKS = [
  ["step", "step", "taken"],
  ["leaves", "pod", "evicted or stopped"],
  ["placed", "pod", "placed"],
  ["up", "pod", "Ready"],
];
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

/** A count over time. While it is below `least`, the chart is hatched. */
function stepChart(points, { guides, least = 0, noun }) {
  const counts = points.map(([, count]) => count);
  const [low, high] = [Math.min(...counts), Math.max(...counts)];
  const scale = Math.max(...guides, high, 1);
  const y = (count) => 100 - (100 * count) / scale;
  const line = `M0 ${y(counts[0])}${points.map(([at, count]) => `H${(1000 * at) / axisEnd}V${y(count)}`).join("")}H1000`;
  const picture = svg(
    "svg",
    { viewBox: "0 0 1000 100", preserveAspectRatio: "none" },
    svg("path", { class: "area", d: `${line}V100H0Z` }),
    guides.filter(Boolean).map((guide) => svg("path", { class: "guide", d: `M0 ${y(guide)}H1000` })),
    svg("path", { class: "line", d: line }),
  );
  const gaps = points.map(
    ([at, count], index) => count < least && placed(el("i.gap"), at, points[index + 1]?.[0] ?? null),
  );
  const chart = el("div.chart", gaps, picture, el("span.top", number(scale)), el("span.bottom", "0"));
  return described(
    chart,
    `${noun}: ${counts[0]} at first, ${low} at least, ${high} at most, ${counts.at(-1)} at the end`,
  );
}

function harmFigures({ serving, down, back, downShares, recoveryShares }) {
  const backWords = { never: "never back", "not yet": "not back yet" }[back] ?? `back after ${back}`;
  const downWords = down && (down === "for good" ? "down for good" : `down for ${down}`);
  const facts = [downWords, `${serving} serving`, down !== back && backWords].filter(Boolean);
  return [
    el(
      "p",
      el("b", capital(facts[0])),
      facts.slice(1).map((fact) => ` · ${fact}`),
    ),
    causeBar(downShares.length > 0 ? downShares : recoveryShares),
  ];
}

function workloadRow({ name, wanted, quorum, serving, harm }) {
  const least = harm?.down ? (quorum ?? 1) : 0;
  const chart = stepChart(serving, { guides: [wanted, quorum], least, noun: "Pods serving" });
  const steady =
    serving.length > 1
      ? `${serving[0][1]} serving at first, ${serving.at(-1)[1]} at the end`
      : `${serving[0][1]} of ${wanted} serving throughout`;
  const verdict = harm?.back === "never" && !harm.down ? "stuck" : (harm?.tone ?? "plain");
  const label = [el("p.name", sign(verdict), name), quorum != null && el("p.under", `quorum of ${quorum}`)];
  const drawn = row(label, chart, harm ? harmFigures(harm) : el("p.quiet", steady));
  drawn.classList.toggle("slim", !harm);
  if (harm?.stuck) drawn.append(el("p.why", harm.stuck));
  return drawn;
}

function workloadSection() {
  const changed = data.workloads.items.filter(({ harm, serving }) => harm || serving.length > 1).length;
  const first = data.workloads.total <= 8 ? 8 : Math.min(changed || 8, 8);
  const [list, box] = folded(data.workloads, { first, noun: "workload", draw: workloadRow, name: ({ name }) => name });
  const key = legend([
    [el("i.key.line"), "serving"],
    [el("i.key.guide"), "wanted, or quorum"],
    [el("i.key.gap"), "down"],
  ]);
  return data.workloads.total > 0 && section("workloads", "Pods serving", [key, box], axis(), list);
}

function spellBar([name, from, to]) {
  const words = `${name.replace("node.kubernetes.io/", "")} ${during(from, to)}`;
  const bar = placed(el(name.endsWith(":NoExecute") ? "i.spell.evicts" : "i.spell"), from, to);
  // The words go on whichever side has the room.
  const text = el("span", words);
  if (from < axisEnd / 2) text.style.marginLeft = percent(from);
  else text.style.textAlign = "right";
  return set(el("div.spells", bar, text), { title: `${name} ${during(from, to)}` });
}

function laneSummary(states, marks) {
  const [since, state] = states.at(-1);
  const words = capital(STATES[state] ?? "removed");
  const totals = MARKS.map((_, kind) => marks.reduce((sum, mark) => sum + (mark[1] === kind ? mark[2] : 0), 0));
  const moves = [1, 2]
    .filter((kind) => totals[kind])
    .map((kind) => ` · ${countOf(totals[kind], "pod")} ${MARKS[kind][2]}`);
  const when = since > 0 && ` ${state === "absent" ? "at" : "since"} ${clock(since)}`;
  return el("p.quiet", state === "ready" ? [words, when] : el("b", words, when), moves);
}

function laneRow([name, zone, states, spells, marks]) {
  const bands = states.map(([from, state], index) => {
    const to = states[index + 1]?.[0] ?? null;
    return (
      state in STATES && described(placed(el(`i.state.${state}`), from, to), `${STATES[state]} ${during(from, to)}`)
    );
  });
  const pins = marks.map(([at, kind, count, words]) => {
    const [shape, noun, verb] = MARKS[kind];
    return described(placed(el(`i.mark.${shape}`), at), `${clock(at)} ${words || `${countOf(count, noun)} ${verb}`}`);
  });
  const label = el("p.name", name, zone && el("span.zone", zone));
  return row(label, [el("div.band", bands, pins), spells.map(spellBar)], laneSummary(states, marks));
}

function laneSection() {
  const lanes = { items: data.lanes, total: data.lanes.length };
  const [list, box] = folded(lanes, {
    first: 16,
    noun: "node",
    draw: laneRow,
    name: ([name, zone]) => `${name} ${zone ?? ""}`,
  });
  const states = new Set(data.lanes.flatMap((lane) => lane[2].map(([, state]) => state)));
  const kinds = new Set(data.lanes.flatMap((lane) => lane[4].map(([, kind]) => kind)));
  const key = legend([
    ...Object.entries(STATES)
      .filter(([state]) => states.has(state))
      .map(([state, words]) => [el(`i.key.state.${state}`), words]),
    ...MARKS.filter((_, kind) => kinds.has(kind)).map(([shape, noun, verb]) => [
      el(`i.mark.${shape}`),
      `${noun} ${verb}`,
    ]),
  ]);
  return lanes.total > 0 && section("nodes", "Nodes and their taints", [key, box], axis(), list);
}

function poolRow({ name, tone, limits: [min, max], cells: [course, state, hours, cost, idle], sizes }) {
  return row(
    [el("p.name", sign(tone), name), el("p.under", `${state} · min ${min}, max ${max}`)],
    stepChart(sizes, { guides: [min], noun: "Nodes" }),
    [
      el("p", el("b", capital(cost))),
      el("p.quiet", `Nodes: ${course} · ${hours} node hours · ${idle} never requested`),
    ],
  );
}

function poolSection() {
  const pools = { items: data.pools, total: data.pools.length };
  const [list, box] = folded(pools, { first: 8, noun: "pool", draw: poolRow, name: ({ name }) => name });
  const key = legend([
    [el("i.key.line"), "nodes"],
    [el("i.key.guide"), "minimum"],
  ]);
  return pools.total > 0 && section("pools", "Pool size and cost", [key, box], axis(), list);
}

function eventSection() {
  const draw = ([at, words]) => el("p.event", el("time", clock(at)), el("span", words));
  const [list, box] = folded(data.events, { first: 30, noun: "line", draw, name: ([, words]) => words });
  return data.events.total > 0 && section("events", "What happened", box, list);
}

const size = [countOf(data.lanes.length, "node"), countOf(data.pods, "pod"), data.ended];
document.querySelector("header").append(el("p.quiet.size", size.join(" · ")));
fill(
  main,
  remarks("remarks", "What to know", false),
  workloadSection(),
  laneSection(),
  poolSection(),
  eventSection(),
  remarks("background", "Background", true),
);
