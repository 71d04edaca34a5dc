// What both pages share. Text enters the page through `el` alone, which makes text nodes and never parses markup.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const main = document.querySelector("main");

/** `el("p.quiet", "text", child)`. Lists of children are flattened, and null or false ones are left out. */
function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  return fill(node, children);
}

function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child != null && child !== false) node.append(child);
  return node;
}

function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

const described = (node, words) => set(node, { role: "img", "aria-label": words, title: words });
const number = (count) => count.toLocaleString("en-US");
const countOf = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const sign = (verdict) => el(`i.sign.${verdict}`);
const legend = (entries) =>
  el(
    "p.legend",
    entries.map(([swatch, words]) => el("span", swatch, words)),
  );

function button(spec, label, act) {
  const node = el(`button.${spec}`, label);
  node.addEventListener("click", act);
  return node;
}

function searchBox(label, search) {
  const box = set(el("input"), { type: "search", placeholder: label, "aria-label": label });
  box.addEventListener("input", () => search(box.value.trim().toLowerCase()));
  return box;
}

function section(id, title, aside, ...body) {
  return set(el("section", el("div.heading", el("h2", title), aside), body), { id });
}

/**
 * Draws the first rows of a listing, and more on demand, so that a page of any size opens at once.
 * Returns the element, and a box that searches it if it is long and its items have a `name`.
 */
function folded({ items, total }, { first, noun, draw, name }) {
  const [rows, foot] = [el("div.rows"), el("p.fold")];
  let matches = items;
  function showMore(count) {
    const shown = rows.childElementCount;
    rows.append(...matches.slice(shown, shown + count).map(draw));
    const hidden = matches.length - rows.childElementCount;
    const more =
      hidden > 0 &&
      button("link", `Show ${Math.min(hidden, 100)} more`, () => {
        showMore(100);
        foot.querySelector("button")?.focus({ preventScroll: true });
      });
    fill(
      foot,
      matches.length === 0 && `No ${noun} matches. `,
      more && [`Showing ${number(rows.childElementCount)} of ${countOf(matches.length, noun)}. `, more, " "],
      total > items.length && `This file leaves out the last ${number(total - items.length)}; -o json has them all.`,
    );
  }
  function search(query) {
    matches = items.filter((item) => name(item).toLowerCase().includes(query));
    fill(rows);
    showMore(first);
  }
  showMore(first);
  return [el("div", rows, foot), name && items.length > first && searchBox(`Find a ${noun}`, search)];
}

/** A span of time split by cause: a bar, and its parts in words in the same order. */
function causeBar(shares) {
  if (shares.length === 0) return null;
  const parts = shares.map(([cause, seconds, words]) => {
    const part = set(el(`i.cause.${cause}`), { title: words });
    part.style.flexGrow = seconds * 1000;
    return part;
  });
  return el(
    "div.causes",
    el("div.bar", parts),
    legend(shares.map(([cause, , words]) => [el(`i.cause.${cause}`), words])),
  );
}

/** The labelled lines of the text report: the background of the result, or else all the others. */
function remarks(id, title, isBackground) {
  const chosen = data.remarks.filter(({ label }) => ["before", "note"].includes(label) === isBackground);
  const withCode = (line) => line.split(/`([^`]+)`/).map((part, index) => (index % 2 ? el("code", part) : part));
  const draw = (line) => el(line.startsWith(" ") ? "p.indented" : "p", withCode(line.trim()));
  const entries = chosen.map(({ tone, label, lines }) => [
    el(`dt.${tone}`, label),
    el("dd", folded(lines, { first: 6, noun: "line", draw })[0]),
  ]);
  return entries.length > 0 && section(id, title, null, el("dl.remarks", entries));
}
