// The page of a sweep. Its address says what is searched for, which case is open, and which finding is pointed at.

const placesOf = ({ target, zone, members }) => [target, zone, ...members].filter(Boolean);
const allNames = [...new Set(data.workloads.concat(cases.flatMap(placesOf)))];
const onPaper = gravestCases();
const graveSection = section("grave", "Cases that are an outage or stuck", null, onPaper.node);
const worst = worstList();
const stale = set(el("p.stale"), { role: "alert" });
let search = null;
let matchedCases = new Set();
/** For each case, whether the search names its node, zone or pool. */
let isPlace = [];
const isFound = ({ workload, cases }) => search.has(workload) || cases.some((place) => isPlace[place]);
/** The entries that have the search among their words. */
let said = new Set();

function findCases(query) {
  search = new Search(query, allNames);
  isPlace = cases.map((each) => placesOf(each).some((name) => search.has(name)));
  const wordsOf = ({ subject, marks, harm, cause, details, advice }) =>
    [subject, ...marks, harm, cause, ...details.flat(), ...advice.map(({ text }) => text)].join("\n");
  said = new Set(sections.flatMap(({ entries }) => entries.filter((entry) => query && search.isIn(wordsOf(entry)))));
  const isSought = ({ workload, findings }) => search.has(workload) || findings.some(({ entry }) => said.has(entry));
  matchedCases = new Set(cases.filter((each, place) => !query || isPlace[place] || each.casualties.some(isSought)));
  for (const each of cases) each.cell.classList.toggle("dim", !matchedCases.has(each));
  onPaper.show([...matchedCases].filter(({ verdict }) => isGrave(verdict)));
  graveSection.hidden = onPaper.items.length === 0;
  worst.hidden = Boolean(query);
}

function findFindings(query) {
  const shown = showFindings((entry) => !query || said.has(entry) || entry.findings.some(isFound));
  const counts = [
    [matchedCases.size, "case"],
    [shown, "finding"],
  ];
  const unharmed = data.workloads.filter((name) => search.has(name));
  const whom = unharmed.length === 1 ? unharmed[0] : `the ${countOf(unharmed.length, "workload")} of that name`;
  search.report(counts, unharmed.length > 0 ? `No case has a finding for ${whom}.` : undefined);
}

/** The case that is named, or else the worst for what is sought. */
function bestCase(finding) {
  const matched = [...matchedCases];
  const lead = finding ?? findings.find(({ workload, cases }) => search.has(workload) && cases.length > 0);
  const named = !finding && matched.find(({ target }) => search.has(target));
  return named || cases[lead?.cases[0]] || matched[0];
}

function bringIntoView(node) {
  const { top } = node.getBoundingClientRect();
  const isInView = top > 0 && top < innerHeight / 2;
  if (!isInView) node.scrollIntoView();
}

function show(next, last, scrolls) {
  if (next.q !== last?.q) findCases(next.q);
  const named = cases.find(({ target }) => target === next.case);
  const [finding, lastFinding] = [next, last].map((it) => findings.find(({ id }) => id === it?.finding));
  const lost = [next.case && !named && `case “${next.case}”`, next.finding && !finding && `finding “${next.finding}”`];
  fill(stale, lost.some(Boolean) && `This report has no ${lost.filter(Boolean).join(" and no ")}.`);
  const sought = next.workload ?? finding?.workload;
  openCase(named ?? bestCase(finding), (workload) => (sought ? workload === sought : search.has(workload)));
  // What a search finds has the commands of the open case.
  if (next.q || next.q !== last?.q) findFindings(next.q);
  else if (lastFinding) revealFinding(lastFinding);
  const row = finding && revealFinding(finding);
  if (!scrolls) return;
  const isBeside = named && panel.offsetLeft > named.cell.offsetLeft;
  // Beside the map, a case that was opened from there is in view already, and the arrow keys go on working.
  if (!row && isBeside && document.activeElement === named.cell) return;
  const place = row ?? (named && panel);
  if (!place) return;
  bringIntoView(place);
  focusOn(place);
}

fill(
  main,
  searchBar(`Find a workload, ${data.each === "pool" ? "pool, " : ""}node or zone`),
  stale,
  data.againstBaseline && el("p.baseline", el("b", data.againstBaseline)),
  totals(),
  worst,
  cases.length > 0 && mapSection(),
  sections.map(({ node }) => node),
  remarks("remarks", "What to know", false),
  remarks("background", "Background", true),
  el("div.on-paper", graveSection),
);
followAddress(show);
