// The answer to one question: its tables, and its items with their advice.

function itemRow({ tone, name, occasion, text, details, advice }) {
  return el(
    "div.finding",
    el("div", named(tone, name), occasion && el("p.under", breakable(occasion))),
    el(
      "div",
      el("p", breakable(text)),
      details.map(([label, words]) => el("p.detail", el("b.tag.plain", label), words)),
    ),
    advice.length > 0 && el("div", advice.map(adviceBlock)),
  );
}

/** On a phone each cell is a line, so it carries its heading. */
function tableRow(header, [tone, [first, ...rest]]) {
  const cell = (words, index) => set(el("p", breakable(words)), { "data-heading": header[index + 1].toLowerCase() });
  return el("div.line", named(tone !== "plain" && tone, first), rest.map(cell));
}

function partSection({ title, header, rows }, index) {
  const draw = header ? (row) => tableRow(header, row) : itemRow;
  const list = new Folded({ first: 20, noun: "row", draw }).show(rows.items, rows.total).node;
  if (!header) return section(`part-${index}`, title, null, list);
  const headings = header.map((words) => el("p", capital(words.toLowerCase())));
  return set(el("section", el("div.line.quiet", headings), list), { id: `part-${index}` });
}

fill(
  main,
  data.parts.map(partSection),
  remarks("remarks", "What to know", false),
  remarks("background", "Background", true),
);
