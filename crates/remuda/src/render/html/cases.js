// The cases of a sweep: a map, and a panel with the one that is open.

const VERDICTS = {
  outage: "A workload stops serving",
  stuck: "It does not mend by itself",
  degraded: "It recovers by itself",
  safe: "No workload is harmed",
};
/** With more cases than this, the map has small cells without names. */
const MOST_NAMED = 90;
/** With more than this, they are smaller still. */
const MOST_ROOMY = 1000;

const findings = data.findings.map(([id, workload, cases]) => ({ id, workload: data.workloads[workload], cases }));
const cases = data.cases.map(([target, zone, verdict, nodes, harmed, notes, replay, members, hangs]) => {
  // By finding, where they name the node that is lost.
  const commands = new Map();
  const findingOf = (row) => {
    if (!Array.isArray(row)) return findings[row];
    commands.set(findings[row[0]], row[1]);
    return findings[row[0]];
  };
  const casualties = harmed.map(([workload, fate, rows]) => {
    return { workload: data.workloads[workload], fate: data.fates[fate], findings: rows.map(findingOf) };
  });
  return { target, zone, verdict, nodes, casualties, commands, notes, replay, members, hangs };
});
const isDense = cases.length > MOST_NAMED;
const panel = set(el("aside.case"), { "aria-label": "The open case" });
const caseOfCell = new Map();
let chosen = null;

/** A drain that hangs is stuck, even where it is an outage too. */
const verdictsOf = ({ verdict, hangs }) => (hangs && verdict === "outage" ? ["outage", "stuck"] : [verdict]);
const verdictWords = (each) => (each.hangs ? `${each.verdict}, and the drain hangs` : each.verdict);
const isGrave = (verdict) => ["outage", "stuck"].includes(verdict);
const countWith = (some, verdict) => some.filter((each) => verdictsOf(each).includes(verdict)).length;

function casualtyRow({ workload, fate: [verdict, figures, cause], findings }, isSought) {
  const [lead] = findings;
  const toFinding = lead && link({ q: view.q, case: chosen.target, finding: lead.id }, "Its finding");
  const advice = [...new Set(findings.map(({ entry }) => entry))].flatMap((entry) => adviceFor(entry, findings));
  const once = new Map(advice.map((piece) => [piece.commands.join() || piece.text, piece]));
  return el(
    isSought ? "div.casualty.sought" : "div.casualty",
    el("p.name", described(sign(verdict), verdict), el("span", breakable(workload)), toFinding),
    el("p", capital(figures)),
    el("p.quiet", breakable(cause)),
    [...once.values()].map(adviceBlock),
  );
}

/** The workloads that are sought come first. */
function openCase(next, isSought) {
  if (chosen) set(chosen.cell, { tabindex: -1, "aria-pressed": false });
  chosen = next;
  panel.hidden = !next;
  if (!next) return fill(panel);
  const { cell, target, zone, verdict, nodes, casualties, notes, replay } = next;
  set(cell, { tabindex: 0, "aria-pressed": true });
  const harmed = casualties.length > 0 ? `${countOf(casualties.length, "workload")} affected` : "no workload is harmed";
  const facts = [zone !== target && zone, data.each !== "node" && countOf(nodes, "node"), harmed].filter(Boolean);
  const draw = (casualty) => casualtyRow(casualty, isSought(casualty.workload));
  const sorted = [...casualties].sort((one, other) => isSought(other.workload) - isSought(one.workload));
  const stdin = data.readsStdin ? ", given the same standard input" : "";
  const toMap = button("link.to-map", "Back to the map", () => {
    cell.scrollIntoView({ block: "center" });
    cell.focus();
  });
  fill(
    panel,
    el(
      "div.heading",
      el("h3", `${capital(data.gerund)} `, breakable(target)),
      el(`b.verdict.${verdict}`, verdictsOf(next).map(sign), verdictWords(next)),
    ),
    el("p.quiet", facts.join(" · "), toMap),
    notes.map((note) => el("p", capital(note))),
    replay && el("div.replay", el("p.quiet", `For its timeline${stdin}:`), copyable(`${data.simulate} ${replay}`)),
    new Folded({ first: 5, noun: "workload", draw }).show(sorted).node,
  );
  panel.scrollTop = 0;
}

function cellOf(each) {
  const cell = isDense
    ? el(`button.cell.sign.${verdictsOf(each).join(".")}`)
    : el(`button.cell.tile.${each.verdict}`, verdictsOf(each).map(sign), el("span", breakable(each.target)));
  const words = `${each.target}: ${verdictWords(each)}`;
  each.cell = set(cell, { title: words, "aria-label": words, tabindex: -1 });
  caseOfCell.set(cell, each);
  return cell;
}

function zoneBlock([zone, members]) {
  const counts = Object.keys(VERDICTS).map((verdict) => [verdict, countWith(members, verdict)]);
  const tally = counts.filter(([, count]) => count > 0).map(([verdict, count]) => `${number(count)} ${verdict}`);
  const cells = el(isDense ? "div.cells.dense" : "div.cells", members.map(cellOf));
  cells.classList.toggle("roomy", cases.length <= MOST_ROOMY);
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
  const from = event.target;
  const columns = getComputedStyle(from.parentNode).gridTemplateColumns.split(" ").length;
  const down = Math.min(columns, from.parentNode.childElementCount);
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -down, ArrowDown: down, Home: -Infinity, End: Infinity }[
    event.key
  ];
  // With Alt, an arrow is Back or Forward.
  if (step === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  const cells = [...caseOfCell.keys()].filter((cell) => cell === from || !cell.classList.contains("dim"));
  const cell = cells[Math.max(0, Math.min(cells.length - 1, cells.indexOf(from) + step))];
  go({ q: view.q, case: caseOfCell.get(cell).target }, { replaces: Boolean(view.case), scrolls: false });
  cell.focus();
}

/** Paper cannot open a case, so it lists those that do not mend by themselves. */
function gravestCases() {
  const draw = (each) => {
    const harmed = each.casualties.filter(({ fate: [verdict] }) => isGrave(verdict)).map(({ workload }) => workload);
    return el("div.grave", named(each.verdict, each.target), el("p", `${verdictWords(each)}: ${harmed.join(", ")}`));
  };
  return new Folded({ first: 0, noun: "case", draw });
}

function mapSection() {
  const map = set(el("div.map", byZone().map(zoneBlock)), {
    role: "group",
    "aria-label": "Cases. The arrow keys move between them",
  });
  map.addEventListener("click", ({ target }) => {
    const each = caseOfCell.get(target.closest(".cell"));
    if (each) go({ q: view.q, case: each.target });
  });
  map.addEventListener("keydown", moveByKey);
  const title = data.each === "zone" ? "Zones" : `${capital(data.each)}s by zone`;
  return section("map", title, null, el("div.split", map, panel));
}

function totals() {
  const total = ([verdict, meaning]) => {
    const count = countWith(cases, verdict);
    const shared = count - cases.filter((each) => each.verdict === verdict).length;
    return el(
      count > 0 ? "div" : "div.quiet",
      el("p", sign(verdict), el("b", number(count)), verdict),
      el("p.quiet", meaning, shared > 0 && ` (${number(shared)} with an outage too)`),
    );
  };
  return el("div.totals", Object.entries(VERDICTS).map(total));
}
