// The page's one search, and its address. All that a reader has chosen is in the address, after the `#`.

const SHORT_KINDS = {
  deployment: "deploy",
  statefulset: "sts",
  daemonset: "ds",
  replicaset: "rs",
  replicationcontroller: "rc",
};
const searchBox = set(el("input"), { type: "search", autocapitalize: "off", spellcheck: false });
const searchStatus = set(el("p.status"), { role: "status" });

/** The ways to name `shop/deploy/web` in full. Its namespace is one, so that a search for that finds it. */
function spellings(name) {
  const [namespace, kind, own] = name.split("/");
  return own ? [name, own, `${kind}/${own}`, `${namespace}/${own}`, namespace] : [name];
}

/** A whole name finds only what has it, so `app-25` does not find `app-252`. Anything else, or `app-25*`, is a part. */
class Search {
  constructor(query, names) {
    this.query = query;
    const typed = query.toLowerCase().replace(/^(node|zone|pool)\/(?=[^/]+$)/, "");
    const short = (kind) => (Object.hasOwn(SHORT_KINDS, kind) ? SHORT_KINDS[kind] : kind);
    const whole = typed.replace(/[^/]+(?=\/[^/]*$)/, short);
    this.part = whole.replace(/^\*|\*$/g, "");
    const spelt = (test) => (query ? names.filter((name) => spellings(name.toLowerCase()).some(test)) : []);
    const exact = spelt((spelling) => spelling === whole || spelling === typed);
    const partial = spelt((spelling) => spelling.includes(this.part));
    this.names = new Set(exact.length > 0 ? exact : partial);
    this.passedOver = partial.filter((name) => !this.names.has(name)).length;
  }

  has(name) {
    return this.names.has(name);
  }

  /** Sentences are searched only for what is no name. */
  isIn(words) {
    return this.names.size === 0 && words.toLowerCase().includes(this.part);
  }

  /** Says what was found, as pairs of a count and a noun. */
  report(counts, otherwise = `Nothing matches “${this.query}”.`) {
    const found = counts.filter(([count]) => count > 0).map(([count, noun]) => countOf(count, noun));
    const { query, passedOver } = this;
    fill(
      searchStatus,
      query && (found.length > 0 ? `“${query}”: ${found.join(", ")}. ` : `${otherwise} `),
      passedOver > 0 && link({ q: `${query}*` }, `Also find ${countOf(passedOver, "longer name")}`),
    );
  }
}

function searchBar(label) {
  let isTyping = false;
  searchBox.addEventListener("input", () => {
    // Back undoes a search, and not each letter of it.
    go({ q: searchBox.value.trim() }, { replaces: isTyping, scrolls: false });
    isTyping = true;
    // The bar stays in view, and what it found begins just below where it belongs.
    if (main.getBoundingClientRect().top < 0) main.scrollIntoView();
  });
  searchBox.addEventListener("blur", () => (isTyping = false));
  addEventListener("popstate", () => (isTyping = false));
  return set(el("div.search", set(searchBox, { placeholder: label, "aria-label": label }), searchStatus), {
    role: "search",
  });
}

/** What the page shows: `q`, and on a sweep's page `case`, `workload` and `finding`. */
let view = null;
let showView = null;

const addressOf = (next) => `#${new URLSearchParams(Object.entries(next).filter(([, value]) => value))}`;

function enter(next, scrolls) {
  const last = view;
  view = { ...next, q: next.q ?? "" };
  if (searchBox.value.trim() !== view.q) searchBox.value = view.q;
  showView(view, last, scrolls);
}

function go(next, { replaces = false, scrolls = true } = {}) {
  const isSame = addressOf(next) === addressOf(view);
  try {
    history[replaces || isSame ? "replaceState" : "pushState"]("seen", "", addressOf(next));
  } catch {
    // A viewer's sandbox may forbid it, and the page works without.
  }
  enter(next, scrolls);
}

/** A real link, so that it can be copied or opened in another tab. */
function link(next, ...label) {
  const node = set(el("a.link", label), { href: addressOf(next) });
  node.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(next);
    if (document.activeElement === document.body) searchBox.focus({ preventScroll: true });
  });
  return node;
}

/** Calls `show(view, lastView, scrolls)` now, and whenever the address changes. */
function followAddress(show) {
  showView = show;
  const read = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  // On Back the browser itself returns to where the reader was.
  addEventListener("popstate", ({ state }) => enter(read(), state !== "seen" && location.hash.length > 1));
  enter(read(), true);
}
