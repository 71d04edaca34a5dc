// The page of a sweep: a map that opens each case, and the findings.

const VERDICTS = {
  outage: "A workload stops serving",
  stuck: "It does not mend by itself",
  degraded: "It recovers by itself",
  safe: "No workload is harmed",
};
/** With more cases than this, the map has small cells without names. */
const MOST_NAMED = 90;

const cases = data.cases.map(([target, zone, verdict, nodes, casualties, notes, replay]) => {
  return { target, zone, verdict, nodes, casualties, notes, replay };
});
const isDense = cases.length > MOST_NAMED;
const panel = set(el("aside.case"), { "aria-live": "polite", "aria-label": "The chosen case" });
const caseOfCell = new Map();
let chosen = null;

function casualtyRow([workload, fate]) {
  const [verdict, figures, cause, remedy] = data.fates[fate];
  return el(
    "div.casualty",
    el("p.name", described(sign(verdict), verdict), data.workloads[workload]),
    el("div", el("p", capital(figures)), el("p.quiet", cause), remedy && el("p", el("b.tag.safe", "try"), remedy)),
  );
}

function openCase(next) {
  if (chosen) set(chosen.cell, { tabindex: -1, "aria-pressed": false });
  chosen = next;
  const { cell, target, zone, verdict, nodes, casualties, notes, replay } = next;
  set(cell, { tabindex: 0, "aria-pressed": true });
  const harmed = casualties.length > 0 ? `${countOf(casualties.length, "workload")} affected` : "no workload is harmed";
  const facts = [zone !== target && zone, data.each !== "node" && countOf(nodes, "node"), harmed].filter(Boolean);
  const listed = { items: casualties, total: casualties.length };
  fill(
    panel,
    el(
      "div.heading",
      el("h3", `${capital(data.gerund)} ${target}`),
      el(`b.verdict.${verdict}`, sign(verdict), verdict),
    ),
    el("p.quiet", facts.join(" · ")),
    notes.map((note) => el("p", capital(note))),
    listed.total > 0 && folded(listed, { first: 8, noun: "workload", draw: casualtyRow })[0],
    replay && el("p.replay", el("span.quiet", "For its timeline, simulate the same input with "), el("code", replay)),
  );
  panel.scrollTop = 0;
}

function cellOf(each) {
  const cell = isDense
    ? el(`button.cell.sign.${each.verdict}`)
    : el(`button.cell.tile.${each.verdict}`, sign(each.verdict), el("span", each.target));
  const words = `${each.target}: ${each.verdict}`;
  each.cell = set(cell, { title: words, "aria-label": words, tabindex: -1 });
  caseOfCell.set(cell, each);
  return cell;
}

function zoneBlock([zone, members]) {
  const counts = Object.keys(VERDICTS).map((verdict) => [
    verdict,
    members.filter((each) => each.verdict === verdict).length,
  ]);
  const tally = counts.filter(([, count]) => count > 0).map(([verdict, count]) => `${number(count)} ${verdict}`);
  const cells = el(isDense ? "div.cells.dense" : "div.cells", members.map(cellOf));
  return el("div.block", el("p", el("b", zone), el("span.quiet", tally.join(" · "))), cells);
}

function byZone() {
  const zones = new Map();
  for (const each of cases) {
    const zone =
      data.each === "zone" ? "All zones" : (each.zone ?? (data.each === "node" ? "No zone" : "Not in one zone"));
    if (!zones.has(zone)) zones.set(zone, []);
    zones.get(zone).push(each);
  }
  return [...zones].sort(([one], [other]) => (one < other ? -1 : 1));
}

/** The map is one stop for Tab, and the arrow keys move within it. */
function moveByKey(event) {
  const columns = getComputedStyle(chosen.cell.parentNode).gridTemplateColumns.split(" ").length;
  const down = Math.min(columns, chosen.cell.parentNode.childElementCount);
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -down, ArrowDown: down, Home: -Infinity, End: Infinity }[
    event.key
  ];
  if (step === undefined) return;
  event.preventDefault();
  const cells = [...caseOfCell.keys()].filter((cell) => cell === chosen.cell || !cell.classList.contains("dim"));
  const cell = cells[Math.max(0, Math.min(cells.length - 1, cells.indexOf(chosen.cell) + step))];
  openCase(caseOfCell.get(cell));
  cell.focus();
}

/** Dims the cases that neither have such a name nor harm a workload that has, and opens the worst of the rest. */
function searchMap(query, status) {
  const named = data.workloads.map((name) => name.toLowerCase().includes(query));
  const isMatch = ({ target, casualties }) =>
    target.toLowerCase().includes(query) || casualties.some(([workload]) => named[workload]);
  const matches = new Set(cases.filter(isMatch));
  for (const each of cases) each.cell.classList.toggle("dim", !matches.has(each));
  fill(status, query && `${number(matches.size)} of ${countOf(cases.length, data.each)}`);
  if (matches.size > 0) openCase(cases.find(({ target }) => target.toLowerCase() === query) ?? [...matches][0]);
}

function mapSection() {
  const map = set(el("div.map", byZone().map(zoneBlock)), {
    role: "group",
    "aria-label": "Cases. The arrow keys move between them",
  });
  map.addEventListener("click", ({ target }) => {
    const each = caseOfCell.get(target.closest(".cell"));
    if (each) openCase(each);
  });
  map.addEventListener("keydown", moveByKey);
  const status = set(el("p.legend"), { role: "status" });
  const box = searchBox(`Find a ${data.each} or workload`, (query) => searchMap(query, status));
  openCase(cases[0]);
  const title = data.each === "zone" ? "Zones" : `${capital(data.each)}s by zone`;
  return section("map", title, [status, box], el("div.split", map, panel));
}

function totals() {
  const total = ([verdict, meaning]) => {
    const count = cases.filter((each) => each.verdict === verdict).length;
    return el(
      count > 0 ? "div" : "div.quiet",
      el("p", sign(verdict), el("b", number(count)), verdict),
      el("p.quiet", meaning),
    );
  };
  return el("div.totals", Object.entries(VERDICTS).map(total));
}

/** Long commands are folded away, so that they do not bury the findings. */
function remedyCell({ cures, promise, commands }) {
  const lines = commands.map((line) => el("code.command", line));
  const isLong = commands.join("").length > 140;
  const shown = isLong
    ? el("details", el("summary.link", commands.length > 1 ? "The commands" : "The command"), lines)
    : lines;
  return el("div", el("p", el("b.tag.safe", cures ? "fix" : "ease"), promise), shown);
}

function findingRow(verdict, { name, known, occasion, worst, harm, cause, recoveryShares, remedy }) {
  const open = !worst ? occasion : button("link", occasion, () => {
    openCase(cases.find(({ target }) => target === worst));
    chosen.cell.focus();
    panel.scrollIntoView({ block: "nearest" });
  });
  const isSplit = cause === recoveryShares.map(([, , words]) => words).join(", ");
  return el(
    "div.finding",
    el("div", el("p.name", sign(verdict), name), el("p.under", open, known && " (in the baseline)")),
    el("div", el("p", el("b", capital(harm))), isSplit ? causeBar(recoveryShares) : el("p.quiet", cause)),
    remedy && remedyCell(remedy),
  );
}

function problemSection({ title, verdict, findings }, index) {
  const draw = (finding) => findingRow(verdict, finding);
  const [list, box] = folded(findings, { first: 6, noun: "finding", draw, name: ({ name }) => name });
  return section(`problem-${index}`, [title, el("span.quiet", number(findings.total))], box, list);
}

fill(
  main,
  totals(),
  cases.length > 0 && mapSection(),
  remarks("remarks", "What to know", false),
  data.problems.map(problemSection),
  remarks("background", "Background", true),
);
