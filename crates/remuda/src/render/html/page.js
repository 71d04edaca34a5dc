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

/** A name stays on one line if a line can hold it. Else it breaks after a slash or a dot, and only then at a hyphen. */
function breakable(words) {
  const whole = (parts) => el("span.word", parts.length > 1 ? parts.map((part) => el("span.word", part)) : parts);
  return words.split(/( )/).map((word) => (/[-/.]/.test(word) ? whole(word.split(/(?<=[/.])/)) : word));
}
const named = (verdict, name) => el("p.name", verdict && sign(verdict), el("span", breakable(name)));

/** Moves the focus to what is no control, so that Tab goes on from there. */
function focusOn(node) {
  if (!node.hasAttribute("tabindex")) node.tabIndex = -1;
  node.focus({ preventScroll: true });
}

/** Where a page may not use the clipboard, as over plain HTTP, the selection is copied. */
async function copy(source) {
  try {
    await navigator.clipboard.writeText(source.textContent);
    return true;
  } catch {
    const isHidden = !source.isConnected;
    if (isHidden) document.body.append(source);
    getSelection().selectAllChildren(source);
    const isCopied = document.execCommand("copy");
    if (isHidden) source.remove();
    return isCopied;
  }
}

function copyButton(source) {
  const node = button("copy", "Copy", async () => {
    fill(node, (await copy(source)) ? "Copied" : "Refused");
    setTimeout(() => fill(node, "Copy"), 2000);
  });
  return set(node, { "aria-live": "polite" });
}

/** A long one shows only its beginning at first, so that it does not bury the findings. */
function copyable(text, spec = "code") {
  const unbroken = (word) => (word.includes("-") && word.length < 28 ? el("span.word", word) : word);
  const source = el(spec, spec === "code" ? text.split(/( )/).map(unbroken) : text);
  const isLong = spec === "code" && text.length > 200;
  const toggle = button("copy", "Show all", () => {
    const isCut = source.classList.toggle("cut");
    set(fill(toggle, isCut ? "Show all" : "Less"), { "aria-expanded": !isCut });
  });
  source.classList.toggle("cut", isLong);
  return el("div.command", source, el("div", copyButton(source), isLong && set(toggle, { "aria-expanded": false })));
}

function section(id, title, aside, ...body) {
  return set(el("section", el("div.heading", el("h2", title), aside), body), { id });
}

/** A span of time split by cause: a bar, and its parts in words in the same order. With a `tail` it has no end. */
function causeBar(shares, tail) {
  if (shares.length === 0) return null;
  const parts = shares.map(([cause, seconds, words]) => {
    const part = set(el(`i.cause.${cause}`), { title: words });
    part.style.flexGrow = seconds * 1000;
    return part;
  });
  const keys = shares.map(([cause, , words]) => [el(`i.cause.${cause}`), words]);
  if (tail) {
    parts.push(set(el("i.endless"), { title: tail }));
    keys.push([el("i.endless"), `then ${tail}`]);
  }
  return el("div.causes", el("div.bar", parts), legend(keys));
}

/** What is between backticks is code, and can be copied if it is long enough to be a whole command. */
function withCode(line) {
  return line.split(/`([^`]+)`/).map((part, index) => {
    const code = index % 2 === 1 && el("code", part);
    return code ? [code, part.split(" ").length > 2 && copyButton(code)] : breakable(part);
  });
}

/** Its `commands` are places in `data.commands`. */
function adviceBlock({ label, text, commands, yaml }) {
  const lines = commands.map((place) => data.commands[place]);
  // Taints are each for the day that their own node is lost, and must never be run together.
  const areTogether = lines.length > 1 && lines.every((line) => line.startsWith("kubectl patch "));
  const script = el("pre", lines.join("\n"));
  return el(
    "div.advice",
    el("p", el(`b.tag.${label === "decide" ? "degraded" : "safe"}`, label), withCode(text)),
    lines.length > 0 && new Folded({ first: 3, noun: "command", draw: (line) => copyable(line) }).show(lines).node,
    areTogether && el("p.all", `All ${countOf(lines.length, "command")}`, copyButton(script)),
    yaml && el("details", el("summary.link", "As YAML"), copyable(yaml.join("\n"), "pre")),
  );
}

/** The labelled lines of the text report: the background of the result, or else all the others. */
function remarks(id, title, isBackground) {
  const chosen = data.remarks.filter(({ label }) => ["before", "note"].includes(label) === isBackground);
  const draw = (line) => el(line.startsWith(" ") ? "p.indented" : "p", withCode(line.trim()));
  const entries = chosen.map(({ tone, label, lines }) => [
    el(`dt.${tone}`, label),
    el("dd", new Folded({ first: 6, noun: "line", draw }).show(lines.items, lines.total).node),
  ]);
  return entries.length > 0 && section(id, title, null, el("dl.remarks", entries));
}

const commandLine = document.querySelector(".origin code");
commandLine.replaceWith(copyable(commandLine.textContent));
for (const words of document.querySelectorAll("h1 span")) fill(words, breakable(words.textContent));
