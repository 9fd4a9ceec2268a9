// A profile's ranges and events as one tree, and where each lies in time.

const EXPLAINED = DATA.explanation;
const EVENT_COUNTERS = {
  vertices: "verts", primitives: "prims", fs_invocations: "FS", samples_passed: "samples",
};
const timeOf = (node) => node.values[TIME] ?? null;
const rangeOf = (node) => (node.path ? node : node.parent);
const toneOf = (node) => (EXPLAINED ? tone(node.verdict?.cause) : "blue");
const pictureUrl = (index) => `data:image/webp;base64,${EXPLAINED.pictures[index]}`;

/** Under the innermost range of each. With `--by draw`, the profile has more of their counters. */
function addEvents(ranges) {
  const { names, call, role, site, program, values } = EXPLAINED.events;
  const measured = new Map(DATA.ranges.filter((row) => row.kind === "draw")
    .map((row) => [parseInt(row.path.at(-1), 10) - 1, row]));
  const owners = new Array(call.length).fill(ranges[0]);
  for (const range of [...ranges].sort((a, b) => a.path.length - b.path.length)) {
    for (const [start, end] of range.spans) owners.fill(range, start, end);
  }
  const counters = Object.keys(values);
  const events = owners.map((parent, index) => {
    const event = {
      index, parent, first: index, children: [], name: `${index + 1} ${names[call[index]]}`,
      role: names[role[index]], site: names[site[index]], values: {},
      program: EXPLAINED.programs[program[index]], missing: measured.get(index)?.missing,
    };
    for (const name of counters) event.values[name] = values[name][index];
    Object.assign(event.values, measured.get(index)?.values);
    event.remark = event.program?.name;
    parent.children.push(event);
    return event;
  });
  for (const range of ranges) range.children.sort((a, b) => a.first - b.first);
  return events;
}

function rangeBar(node, start, end) {
  const time = timeOf(node) == null ? "" : duration(timeOf(node));
  const shaded = node.program?.stages.length ? `${node.index + 1} ${node.program.name}` : node.name;
  const label = node.count === 1 ? `${node.name}  ${time}` : shaded;
  const tip = [node.name, time + (node.count > 1 ? ` in all ${node.count}` : ""), node.site];
  return { start, end, label, node, tip: tip.filter(Boolean).join(" · "), tone: toneOf(rangeOf(node)) };
}

/** Timing an event by itself lengthens it, so events share out the time of their range. */
function placeEvents(ranges, events) {
  const scales = new Map(ranges.map((range) => {
    const times = (inner) => sum(range.children.filter((c) => !!c.path === inner).map(timeOf));
    return [range, Math.max((timeOf(range) ?? 0) - times(true), 0) / (times(false) || 1)];
  }));
  const edges = [0];
  for (const event of events) {
    edges.push(edges.at(-1) + (timeOf(event) ?? 0) * scales.get(event.parent));
    event.bar = rangeBar(event, edges.at(-2), edges.at(-1));
    event.bar.last = event.index;
  }
  return ranges.flatMap((range) => range.spans.map(([start, end]) =>
    (range.bar = { ...rangeBar(range, edges[start], edges[end]), last: end - 1 })));
}

/** Without events, a range's occurrences are one bar, and children follow one another. */
function placeRanges(range, start) {
  range.bar = rangeBar(range, start, start + (timeOf(range) ?? 0));
  return [range.bar, ...range.children.flatMap((child) => {
    const placed = placeRanges(child, start);
    start = child.bar.end;
    return placed;
  })];
}

function buildFrame() {
  const ranges = DATA.ranges.filter((row) => !EXPLAINED || row.kind !== "draw");
  const root = linked(ranges);
  const byPath = new Map(ranges.map((range) => [pathKey(range.path), range]));
  for (const range of ranges) {
    range.remark = range.count > 1 && range.kind !== "outside" ? `×${range.count}` : "";
    range.spans = [];
  }
  for (const detail of EXPLAINED?.ranges ?? []) {
    Object.assign(byPath.get(pathKey(detail.path)) ?? {}, detail, { first: detail.spans[0]?.[0] });
  }
  const events = EXPLAINED ? addEvents(ranges) : [];
  const lanes = [];
  for (const each of EXPLAINED ? placeEvents(ranges, events) : placeRanges(root, 0)) {
    const depth = each.node.path.length - (ranges.length > 1);
    if (depth >= 0 && depth < 12) (lanes[depth] ??= { bars: [] }).bars.push(each);
  }
  for (const lane of lanes) lane?.bars.sort((a, b) => a.start - b.start);
  lanes.push({ bars: events.map((event) => event.bar) });
  const extra = Object.entries(EVENT_COUNTERS)
    .filter(([name]) => EXPLAINED?.events.values[name] && !DATA.counters.some((c) => c.name === name))
    .map(([name, label]) => ({ name, label, unit: "count", description: name }));
  const counters = [...DATA.counters, ...extra].filter(({ name }) =>
    name === TIME || [...ranges, ...events].some((node) => node.values[name] || node.missing?.[name]));
  return { root, ranges, events, byPath, lanes, counters };
}

/** A counter's value, or the mark and cause of its absence. */
function figure(node, { name, unit }) {
  const [value, missing] = [node.values[name], node.missing?.[name]];
  if (value != null) return quantity(value, unit);
  return missing && h("span.missing", { title: missing[1] }, missing[0]);
}
