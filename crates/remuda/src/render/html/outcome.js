// The page of one rehearsal. Every chart has the same axis of time.

const STATES = { ready: "Ready", silent: "silent, not yet noticed", unknown: "Unknown", notReady: "NotReady" };
const MARKS = [
  ["step", "step", "taken"],
  ["leaves", "pod", "evicted or stopped"],
  ["placed", "pod", "placed"],
  ["up", "pod", "Ready"],
];

function harmFigures({ serving, down, back, shares, tail }) {
  const backWords = { never: "never back", "not yet": "not back yet" }[back] ?? `back after ${back}`;
  const downWords = down && (down === "for good" ? "down for good" : `down for ${down}`);
  const facts = [downWords, `${serving} serving`, down !== back && backWords].filter(Boolean);
  return [
    el(
      "p",
      el("b", capital(facts[0])),
      facts.slice(1).map((fact) => ` · ${fact}`),
    ),
    causeBar(shares, tail),
  ];
}

function workloadRow({ name, wanted, quorum, serving, harm }) {
  const least = harm?.down ? (quorum ?? 1) : 0;
  const chart = stepChart(serving, { guides: [wanted, [[0, quorum ?? 0]]], least, noun: "Pods serving" });
  const course =
    serving.length > 1 || wanted.length > 1
      ? `${serving[0][1]} serving at first, ${serving.at(-1)[1]} of ${wanted.at(-1)[1]} at the end`
      : `${serving[0][1]} of ${wanted[0][1]} serving throughout`;
  const verdict = harm?.back === "never" && !harm.down ? "stuck" : (harm?.tone ?? "plain");
  const label = [named(verdict, name), quorum != null && el("p.under", `quorum of ${quorum}`)];
  const drawn = row(label, chart, harm ? harmFigures(harm) : el("p.quiet", course));
  drawn.classList.toggle("slim", !harm && wanted.length === 1);
  if (harm?.stuck) drawn.append(el("p.why", harm.stuck));
  return drawn;
}

const isSteady = ({ harm, serving, wanted }) => !harm && serving.length === 1 && wanted.length === 1;

function workloadPart() {
  const changed = data.workloads.filter((workload) => !isSteady(workload)).length;
  const first = data.workloads.length <= 8 ? 8 : Math.min(changed || 8, 8);
  const list = new Folded({ first, noun: "workload", draw: workloadRow, printed: changed });
  const key = legend([
    [el("i.key.line"), "serving"],
    [el("i.key.guide"), "wanted, or quorum"],
    [el("i.key.gap"), "down"],
  ]);
  return { list, node: section("workloads", "Pods serving", key, axis(), list.node) };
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
  const label = el("p.name", el("span", breakable(name)), zone && el("span.zone", zone));
  return row(label, [el("div.band", bands, pins), spells.map(spellBar)], laneSummary(states, marks));
}

function lanePart() {
  const list = new Folded({ first: 16, noun: "node", draw: laneRow, printed: 100 });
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
  return { list, node: section("nodes", "Nodes and their taints", key, axis(), list.node) };
}

const dollars = (usd) => `$${usd.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 })}`;
const costChart = (points) => stepChart(points, { noun: "Cost an hour", spec: "div.chart.cost", word: dollars });

function poolRow({ name, tone, limits: [min, max], cells: [course, state, hours, cost, idle], sizes, usdPerHour }) {
  const facts = [`Nodes: ${course}`, `${hours} node hours`, idle && `${idle} never requested`];
  return row(
    [named(tone, name), el("p.under", `${state} · min ${min}, max ${max}`)],
    [stepChart(sizes, { guides: [[[0, min]]], noun: "Nodes" }), usdPerHour && costChart(usdPerHour)],
    [el("p", el("b", capital(cost))), el("p.quiet", facts.filter(Boolean).join(" · "))],
  );
}

function totalRow() {
  const name = data.pools.every(({ usdPerHour }) => usdPerHour) ? "All pools" : "All pools with a price";
  const cost = `${dollars(data.usd)}, now ${dollars(data.cost.at(-1)[1])} an hour`;
  return row(named("plain", name), costChart(data.cost), el("p", el("b", cost)));
}

function poolPart() {
  const list = new Folded({ first: 8, noun: "pool", draw: poolRow });
  const key = legend([
    [el("i.key.line"), "nodes"],
    [el("i.key.guide"), "minimum"],
    [el("i.key.line.cost"), "cost an hour"],
  ]);
  return { list, node: section("pools", "Pool size and cost", key, axis(), data.cost && totalRow(), list.node) };
}

function eventPart() {
  const draw = ([at, words]) => el("p.event", el("time", clock(at)), el("span", breakable(words)));
  const list = new Folded({ first: 30, noun: "line", draw, printed: 200 });
  return { list, node: section("events", "What happened", null, list.node) };
}

const parts = { workload: workloadPart(), pool: poolPart(), node: lanePart(), event: eventPart() };
const zoneOf = new Map(data.lanes.map(([name, zone]) => [name, zone]));
const allNames = [
  ...new Set([...data.workloads, ...data.pools].map(({ name }) => name).concat(data.unfolded.names, [...zoneOf].flat())),
].filter(Boolean);

/** The events of what is named, unfolded, and with them the nodes that its pods were on, or the other way round. */
function matches(search) {
  const { events, pieces, names } = data.unfolded;
  const has = (name) => search.has(name) || search.has(zoneOf.get(name));
  const isNamed = names.map(has);
  const related = new Set();
  const lines = [];
  for (const [at, start, rest, ...subjects] of events.items) {
    const words = pieces[start] + pieces[rest];
    if (!subjects.some((subject) => isNamed[subject]) && !search.isIn(words)) continue;
    lines.push([at, words]);
    // One that names many nodes, as the loss of a zone does, does not tie them to each other.
    if (subjects.filter((subject) => zoneOf.has(names[subject])).length > 1) continue;
    for (const subject of subjects) related.add(names[subject]);
  }
  const among = (items, nameOf) => [
    ...items.filter((item) => has(nameOf(item))),
    ...items.filter((item) => !has(nameOf(item)) && related.has(nameOf(item))),
  ];
  return {
    workload: among(data.workloads, ({ name }) => name),
    pool: among(data.pools, ({ name }) => name),
    node: among(data.lanes, ([name]) => name),
    event: lines,
  };
}

function show({ q }) {
  const search = new Search(q, allNames);
  const found = q
    ? matches(search)
    : { workload: data.workloads, pool: data.pools, node: data.lanes, event: data.lines.items };
  const kept = q ? data.unfolded.events : data.lines;
  for (const [noun, { list, node }] of Object.entries(parts)) {
    const leftOut = noun === "event" ? kept.total - kept.items.length : 0;
    list.show(found[noun], found[noun].length + leftOut);
    node.hidden = found[noun].length + leftOut === 0;
  }
  search.report(Object.entries(found).map(([noun, items]) => [items.length, noun]));
}

const advice = new Folded({ first: 3, noun: "change", draw: adviceBlock }).show(data.advice);
document.querySelector(".title").append(` · ${data.ended}`);
fill(
  main,
  searchBar("Find a workload, pod, node, zone or pool"),
  remarks("remarks", "What to know", false),
  parts.workload.node,
  data.advice.length > 0 && section("advice", "What to try", null, advice.node),
  [parts.pool.node, parts.node.node, parts.event.node],
  remarks("background", "Background", true),
);
followAddress(show);
