// The page of a check: each range of the baseline beside the same range of the candidate.

const SIDES = ["baseline", "candidate"];
const root = linked(DATA.ranges.length ? DATA.ranges : [{ path: [], figures: {}, causes: [] }]);
const leading = DATA.counters.find(({ name }) => name === TIME) ?? DATA.counters[0];

const level = (node, { name }, side) =>
  (node.present?.[side] ? node.figures[name]?.sides[side] : null) ?? null;
const amount = (node, counter, side) =>
  level(node, counter, side) == null ? "" : quantity(level(node, counter, side), counter.unit);
const signed = (text, value) => (value > 0 ? `+${text}` : text);

/** As a share of the baseline, or for a count, as it is. */
function change(node, { name, unit }) {
  const found = node.figures[name];
  if (!found || !node.present.every(Boolean)) return null;
  const { sides: [baseline], change: by, margin } = found;
  if (unit === "count" || !baseline) return { value: by, text: by ? signed(quantity(by, unit), by) : "=" };
  const share = (value) => `${((100 * value) / baseline).toFixed(1).replace("-", "−")}%`;
  const doubt = margin == null ? " ± ?" : margin ? ` ± ${share(margin)}` : "";
  return { value: by / baseline, text: signed(share(by), by) + doubt };
}

function changeCell(node, counter) {
  const [found, verdict] = [change(node, counter), node.figures[counter.name]?.verdict];
  return found && (verdict === "within budget" ? h("span.faint", found.text) : chip(verdict, found.text));
}

function pair(node, counter, most) {
  return h("span.pair", SIDES.map((_, side) => bar((level(node, counter, side) ?? 0) / (most || 1),
    side ? tone(node.figures[counter.name]?.verdict) : "grey")));
}

function columns() {
  const verdict = { title: "Verdict", text: true, width: 124, value: (node) => node.verdict, cell: (node) => node.verdict && chip(node.verdict) };
  if (!leading) return [verdict];
  const most = largest(DATA.ranges.flatMap((node) => [0, 1].map((side) => level(node, leading, side))));
  const side = (title, index) => ({
    title, width: 88, value: (node) => level(node, leading, index), cell: (node) => amount(node, leading, index),
  });
  const changes = DATA.counters
    .filter((counter) => counter === leading || DATA.ranges.some((node) => change(node, counter)?.value))
    .map((counter) => ({
      title: `Δ ${counter.label}`, about: counter.description, width: counter.unit === "count" ? 104 : 140,
      value: (node) => change(node, counter)?.value, cell: (node) => changeCell(node, counter),
    }));
  const both = { ...side(leading.label, 1), width: 110, cell: (node) => pair(node, leading, most) };
  return [verdict, both, ...SIDES.map(side), ...changes];
}

function diff(text) {
  const kind = (line) => ({ "+": "added", "-": "removed", "@": "comment" })[line[0]] ?? "same";
  return h(".source", { tabindex: 0 }, h("pre", text.split("\n").map((line) => h(`span.${kind(line)}`, `${line}\n`))));
}

function selection(node) {
  const counters = DATA.counters.filter((counter) => [0, 1].some((side) => level(node, counter, side)));
  const row = (counter) => h("tr", { title: counter.description }, h("th", { scope: "row" }, counter.label),
    SIDES.map((_, side) => h("td", amount(node, counter, side))), h("td", changeCell(node, counter)),
    h("td.faint", node.figures[counter.name].budget));
  const causes = node.causes.filter(({ kind }) => kind !== "counter");
  return [
    h("header", h(".about", h("h2", pathName(node.path), node.verdict && chip(node.verdict)))),
    causes.map((cause) => [h(".verdict", toned(tone(node.verdict)), capital(cause.text)), cause.diff && diff(cause.diff)]),
    h("table.sides", h("tr", ["", ...SIDES, "change", "budget"].map((title) => h("th", { scope: "col" }, title))), counters.map(row)),
  ];
}

function pictures() {
  if (DATA.pictures.length < 2) return null;
  const image = (side) => h("img", { src: `data:image/webp;base64,${DATA.pictures[side]}`, alt: SIDES[side] });
  return h(".pictures", SIDES.map((name, side) => panel(capital(name), null, h(".stage", image(side)))),
    panel("Where they differ", null, h(".stage", h(".difference", image(0), image(1)))));
}

const side = h("section.panel.details", { "aria-label": "Selection" });
const tree = new Tree(root, columns(), (node) => fill(side, selection(node)), (node) => `${node.name} ${node.verdict}`);
const gravest = DATA.ranges.filter((node) => node.verdict === DATA.verdict && node.verdict !== "within budget");
tree.pick(gravest.find((node) => !node.children.some((child) => gravest.includes(child))) ?? root);
showPage(
  chip(DATA.verdict),
  leading && [SIDES.map((name, index) => amount(root, leading, index) && tile(`${capital(name)}, ${leading.label}`, amount(root, leading, index))),
    change(root, leading) && tile("Change", change(root, leading).text)],
  h("p.notice.verdict", toned(tone(DATA.verdict)), h("b", DATA.conclusion)),
  h(".columns", panel("Ranges", tree.search, tree.element), side),
  pictures(),
);
