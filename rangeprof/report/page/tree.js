// A tree of rows with columns, which sorts and searches. Only the rows in view exist.

const ROW = 28;

/** Links rows that have a `path`, parents first, and gives the root. */
function linked(rows) {
  const byPath = new Map();
  for (const row of rows) {
    const parent = row.path.length ? byPath.get(pathKey(row.path.slice(0, -1))) ?? rows[0] : null;
    Object.assign(row, { name: row.path.at(-1) ?? "frame", parent, children: [] });
    parent?.children.push(row);
    byPath.set(pathKey(row.path), row);
  }
  return rows[0];
}

/** A node is {name, parent, children}; a column is {title, width, value(node), cell(node)}. */
class Tree {
  constructor(root, columns, onPick, wordsOf = (node) => node.name) {
    Object.assign(this, { root, onPick, wordsOf, order: null, words: [], current: null });
    const name = { title: "Name", text: true, value: (node) => node.name };
    this.columns = [name, ...columns];
    this.open = new Set();
    this.headers = this.columns.map((column) =>
      h(`.cell.${column.text ? "text" : "number"}`, { role: "columnheader" },
        h("button", { onclick: () => this.sortBy(column), title: column.about }, column.title)));
    this.body = h(".rows", { role: "rowgroup" });
    this.element = h(".tree", {
      role: "treegrid", tabindex: 0, "aria-label": "Ranges and events",
      "--columns": `minmax(250px, 1fr) ${columns.map((each) => `${each.width}px`).join(" ")}`,
      "--least": `${250 + sum(columns.map((each) => each.width))}px`,
      onscroll: () => this.paint(),
    }, h(".row.head", { role: "row" }, this.headers), this.body);
    this.search = h("input", {
      type: "search", placeholder: "Search  ( / )", "aria-label": "Search",
      oninput: () => this.find(this.search.value),
    });
    this.listen();
    const unfold = (node) => {
      if (node !== root && !node.children.some((child) => child.path)) return;
      this.open.add(node);
      node.children.forEach(unfold);
    };
    unfold(root);
    this.list();
  }

  listen() {
    const { element, search } = this;
    const move = (by) =>
      this.pick(this.rows[clamp(this.rows.indexOf(this.current) + by, 0, this.rows.length - 1)]);
    onKeys(element, {
      ArrowDown: () => move(1), ArrowUp: () => move(-1), PageDown: () => move(12),
      PageUp: () => move(-12), Home: () => move(-Infinity), End: () => move(Infinity),
      ArrowRight: () => (this.isOpen(this.current) ? move(1) : this.toggle(this.current)),
      ArrowLeft: () =>
        this.isOpen(this.current) ? this.toggle(this.current) : this.pick(this.current?.parent),
      Enter: () => this.toggle(this.current),
    });
    const enter = () => {
      element.focus();
      this.pick(this.rows.find((node) => this.matches(node)));
    };
    onKeys(search, { ArrowDown: enter, Enter: enter });
    addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target === search) return;
      event.preventDefault();
      search.focus();
    });
    new ResizeObserver(() => this.paint()).observe(element);
  }

  isOpen(node) {
    if (!node?.children.length) return false;
    return this.words.length ? this.found.has(node) : this.open.has(node);
  }

  matches(node) {
    node.words ??= this.wordsOf(node).toLowerCase();
    return this.words.every((word) => node.words.includes(word));
  }

  /** `leading` has the nodes that lead to a match, and `found` those that are open meanwhile. */
  find(text) {
    this.words = text.toLowerCase().split(/\s+/).filter(Boolean);
    this.found = new Set();
    const leads = (node) => {
      if (node.children.filter(leads).length) this.found.add(node);
      return this.found.has(node) || this.matches(node);
    };
    if (this.words.length) leads(this.root);
    this.leading = new Set(this.found);
    this.element.scrollTop = 0;
    this.list();
  }

  toggle(node) {
    if (!node?.children.length) return;
    const opened = this.words.length ? this.found : this.open;
    if (!opened.delete(node)) opened.add(node);
    this.list();
  }

  /** Largest first for figures, then the other way, then as they ran. */
  sortBy(column) {
    const first = column.text ? 1 : -1;
    const sign = this.order?.column === column ? -this.order.sign : first;
    this.order = this.order?.column === column && sign === first ? null : { column, sign };
    this.headers.forEach((header, index) => {
      const sorted = this.order?.column === this.columns[index];
      header.ariaSort = sorted ? (sign > 0 ? "ascending" : "descending") : null;
    });
    this.list();
  }

  sorted(nodes) {
    if (!this.order) return nodes;
    const { column, sign } = this.order;
    const compare = column.text ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
    return nodes
      .map((node) => [column.value(node), node])
      .sort(([a], [b]) => (a == null) - (b == null) || (a == null ? 0 : sign * compare(a, b)))
      .map(([, node]) => node);
  }

  list() {
    this.rows = [];
    const add = (node, depth, within) => {
      const matched = within || !this.words.length || this.matches(node);
      if (!matched && !this.leading.has(node)) return;
      this.rows.push(Object.assign(node, { depth }));
      if (!this.isOpen(node)) return;
      const all = matched && !this.leading?.has(node);
      for (const child of this.sorted(node.children)) add(child, depth + 1, all);
    };
    add(this.root, 0, false);
    this.body.style.height = `${Math.max(this.rows.length, 1) * ROW}px`;
    this.element.ariaRowCount = this.rows.length + 1;
    this.paint();
  }

  reveal(node) {
    for (let above = node.parent; above; above = above.parent) {
      if (!this.words.length && !this.open.has(above)) this.toggle(above);
    }
  }

  mark(node) {
    this.current = node;
    this.reveal(node);
    const [index, { scrollTop, clientHeight }] = [this.rows.indexOf(node), this.element];
    if (index >= 0 && clientHeight) {
      this.element.scrollTop = clamp(scrollTop, (index + 2) * ROW + 2 - clientHeight, index * ROW);
    }
    this.paint();
  }

  pick(node) {
    if (!node) return;
    this.mark(node);
    this.onPick(node);
  }

  row(node, index) {
    const parent = node.children.length > 0;
    const twisty = h("span.twisty", {
      "aria-hidden": true,
      onclick: (event) => { event.stopPropagation(); this.toggle(node); },
    });
    const name = h(".cell.text", { role: "gridcell", title: node.name, "--depth": Math.min(node.depth, 10) },
      twisty, h("span.name", node.name), node.remark && h("span.remark", node.remark));
    return h(node.path ? ".row" : ".row.event", {
      role: "row", id: `row-${index}`, "aria-rowindex": index + 2, "aria-level": node.depth + 1,
      "aria-selected": node === this.current, "aria-expanded": parent ? this.isOpen(node) : null,
      "--index": index, onclick: () => this.pick(node), ondblclick: () => this.toggle(node),
    }, name, this.columns.slice(1).map((column) =>
      h(`.cell.${column.text ? "text" : "number"}`, { role: "gridcell" }, column.cell(node))));
  }

  paint() {
    const first = Math.max(Math.floor(this.element.scrollTop / ROW) - 4, 0);
    const shown = this.rows.slice(first, first + Math.ceil(this.element.clientHeight / ROW) + 8);
    const empty = !this.rows.length && h("p.empty", "Nothing matches.");
    fill(this.body, empty, shown.map((node, index) => this.row(node, first + index)));
    const at = shown.indexOf(this.current);
    this.element.setAttribute("aria-activedescendant", at < 0 ? "" : `row-${first + at}`);
  }
}
