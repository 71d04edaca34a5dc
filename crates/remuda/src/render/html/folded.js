// Long lists, and what becomes of them on paper.

/** How many rows "Show more" adds. */
const PAGE = 100;
const listOf = new WeakMap();

/** Draws the first rows of a list, and more on demand, so that a page of any size opens at once. */
class Folded {
  /** `printed` is how many rows go on paper. */
  constructor({ first, noun, draw, printed = Infinity }) {
    Object.assign(this, { first, noun, draw, printed, rows: el("div.rows"), foot: el("p.fold") });
    this.node = el("div", this.rows, this.foot);
    listOf.set(this.rows, this);
  }

  /** `total` also counts those that the file leaves out. */
  show(items, total = items.length) {
    Object.assign(this, { items, total });
    fill(this.rows);
    // A button that shows one more row might as well be that row.
    this.extendTo(items.length === this.first + 1 ? items.length : this.first);
    return this;
  }

  extendTo(count) {
    const { rows, items, total, noun } = this;
    while (rows.childElementCount > count) rows.lastChild.remove();
    for (const item of items.slice(rows.childElementCount, count)) rows.append(this.draw(item));
    const shown = rows.childElementCount;
    const more = () => {
      this.extendTo(shown + PAGE);
      focusOn(rows.children[shown]);
    };
    fill(
      this.foot,
      shown < items.length && [
        `Showing ${number(shown)} of ${countOf(items.length, noun)}. `,
        button("link", `Show ${Math.min(items.length - shown, PAGE)} more`, more),
        " ",
      ],
      total > items.length && `This file leaves out the last ${number(total - items.length)}; -o json has them all.`,
    );
  }

  /** Draws an item afresh, and returns its row. One that is far down, or not in the list, goes first. */
  reveal(item) {
    const [index, shown] = [this.items.indexOf(item), this.rows.childElementCount];
    if (index < 0 || index > shown + PAGE) {
      this.show([item, ...this.items.filter((other) => other !== item)]);
      return this.rows.firstChild;
    }
    this.extendTo(Math.max(shown, index + 1));
    this.rows.children[index].replaceWith(this.draw(item));
    return this.rows.children[index];
  }
}

/** Nothing on paper can be unfolded. */
addEventListener("beforeprint", () => {
  const undo = [];
  for (const rows of document.querySelectorAll(".rows")) {
    const [list, shown] = [listOf.get(rows), rows.childElementCount];
    list.extendTo(Math.max(shown, list.printed));
    undo.push(() => list.extendTo(shown));
  }
  for (const details of document.querySelectorAll("details:not([open])")) {
    details.open = true;
    undo.push(() => (details.open = false));
  }
  addEventListener("afterprint", () => undo.forEach((step) => step()), { once: true });
});
