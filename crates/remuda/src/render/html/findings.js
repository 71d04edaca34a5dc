// The findings of a sweep, in the sections and the words of the terminal. An entry is those that share a cause.

const sections = data.sections.map(({ title, entries }, index) => {
  const count = el("span.quiet");
  const list = new Folded({ first: 6, noun: "finding", draw: entryRow });
  const part = { entries, count, list, node: section(`findings-${index}`, [title, count], null, list.node) };
  for (const entry of entries) {
    entry.findings = entry.findings.map((place) => findings[place]);
    for (const finding of entry.findings) Object.assign(finding, { entry, part });
  }
  return part;
});

/** An entry's advice as far as it is about some findings, with the commands for the open case where that shows them. */
function adviceFor({ advice }, wanted) {
  return advice.flatMap((piece) => {
    if (piece.parts.length === 0) return [piece];
    const parts = piece.parts.filter(([place]) => wanted.includes(findings[place]));
    if (parts.length === 0) return [];
    const commands = parts.flatMap(([place, alone]) => chosen?.commands.get(findings[place]) ?? alone.commands);
    const yaml = parts.flatMap(([, { yaml }]) => (yaml ? ["---", ...yaml] : [])).slice(1);
    return [{ ...parts[0][1], commands: [...new Set(commands)], yaml: yaml.length > 0 && yaml }];
  });
}

/** Every workload of an entry that stands for several, since its subject names only a few. */
function memberList(findings, isSought) {
  const leads = [...new Map([...findings].reverse().map((finding) => [finding.workload, finding])).values()].reverse();
  if (leads.length < 2) return null;
  const sorted = leads.sort((one, other) => isSought(other) - isSought(one));
  const draw = (finding) => el(isSought(finding) ? "p.sought" : "p", caseLink(finding, breakable(finding.workload)));
  const list = new Folded({ first: 4, noun: "workload", draw }).show(sorted);
  const details = el("details.members", el("summary.link", `Each of the ${countOf(leads.length, "workload")}`), list.node);
  details.open = leads.some(isSought);
  return details;
}

/** To the worst case that shows a finding, among those that the search leaves. */
function caseLink({ cases: places, workload }, label) {
  const each = cases[places.find((place) => matchedCases.has(cases[place])) ?? places[0]];
  return each ? link({ q: view.q, case: each.target, workload }, label) : label;
}

function entryRow(entry) {
  const { findings, verdict, subject, marks, occasion, harm, cause, shares, details } = entry;
  const addressed = findings.find(({ id }) => id === view.finding);
  // A reader who came from a case, or who searches, is after some of its workloads.
  const isSought = (finding) => (addressed && view.case ? finding.workload === addressed.workload : isFound(finding));
  const sought = findings.filter(isSought);
  const whom = [...new Set(sought.map(({ workload }) => workload))];
  const isNarrowed = sought.length > 0 && findings.some(({ workload }) => !whom.includes(workload));
  const only = whom.length === 1 ? whom[0] : countOf(whom.length, "workload");
  const isSplit = cause === shares.map(([, , words]) => words).join(", ");
  const own = set(link({ q: view.q, finding: findings[0].id }, breakable(subject)), { class: "own" });
  const advice = (sought.length > 0 ? adviceFor(entry, sought) : entry.advice).map(adviceBlock);
  return el(
    addressed ? "div.finding.sought" : "div.finding",
    el(
      "div",
      el("p.name", described(sign(verdict), verdict), own),
      el("p.under", caseLink(sought[0] ?? findings[0], breakable(occasion))),
      marks.map((mark) => el("p.under", el("span.badge", mark))),
      memberList(findings, isSought),
    ),
    el(
      "div",
      el("p", el("b", capital(harm))),
      isSplit ? causeBar(shares) : el("p.quiet", breakable(cause)),
      details.map(([label, text]) =>
        el("p.detail", el(`b.tag.${label === "unsure" ? "degraded" : "plain"}`, label), text),
      ),
    ),
    advice.length > 0 && el("div", isNarrowed && el("p.quiet", "For ", breakable(only), " only:"), advice),
  );
}

/** Shows the entries that pass, and returns how many they are. */
function showFindings(passes) {
  let shown = 0;
  for (const { entries, count, list, node } of sections) {
    const kept = entries.filter(passes);
    fill(count, view.q && "filtered by the search");
    list.show(kept);
    node.hidden = kept.length === 0;
    shown += kept.length;
  }
  return shown;
}

/** The few that matter most, whatever their sections. One or two are seen at a glance without it. */
function worstList() {
  const draw = ([id, verdict, name, words]) =>
    el(
      "p.name",
      described(sign(verdict), verdict),
      el("span", link({ finding: id }, breakable(name)), " ", el("span.plainly", breakable(words))),
    );
  return el("div.worst", data.worst.length > 2 && data.worst.map(draw));
}

function revealFinding({ entry, part }) {
  part.node.hidden = false;
  return part.list.reveal(entry);
}
