// The page of a profile, a live run or a monitored one.

const LIVE = DATA.timeline;
const frame = buildFrame();

function columns() {
  const whole = timeOf(frame.root);
  const found = frame.counters.map((counter) => ({
    title: counter.label, about: counter.description, width: Math.max(78, 7 * counter.label.length + 30),
    value: (node) => node.values[counter.name], cell: (node) => figure(node, counter),
  }));
  if (frame.counters[0]?.name !== TIME) return found;
  const share = (node) => whole && timeOf(node) != null && bar(timeOf(node) / whole, toneOf(rangeOf(node)));
  const time = { ...found[0], width: 140, cell: (node) => [share(node), h("span.figure", found[0].cell(node))] };
  const tails = new Map((LIVE?.ranges ?? []).map((row) => [pathKey(row.path), row[TIME]]));
  const tail = (title) => {
    const value = (node) => tails.get(pathKey(node.path))?.[title];
    return { title, width: 84, value, cell: (node) => value(node) != null && duration(value(node)) };
  };
  const remark = {
    title: frame.events.some((event) => event.site) ? "Bound by, or line" : "Bound by", text: true, width: 170,
    value: (node) => node.verdict?.cause ?? node.site,
    cell: (node) => (node.verdict ? chip(node.verdict.cause) : h("code", { title: node.site }, node.site)),
  };
  return [time, ...(tails.size ? ["p99", "worst"].map(tail) : []), ...(EXPLAINED ? [remark] : []), ...found.slice(1)];
}

function tiles() {
  const { values } = frame.root;
  const shown = { [TIME]: "GPU time", cpu_time_ns: "CPU time", draws: "Draws", dispatches: "Dispatches", primitives: "Primitives", samples_passed: "Samples" };
  const counters = DATA.counters.filter(({ name }) => shown[name] && values[name]);
  return [
    LIVE?.frame_time_ns && tile("Frame time", duration(LIVE.frame_time_ns.median), `p99 ${duration(LIVE.frame_time_ns.p99)}`),
    counters.map(({ name, unit }) => tile(shown[name], quantity(values[name], unit))),
    LIVE?.limit && tile("Limited by", LIVE.limit === "display" ? "Display" : LIVE.limit.toUpperCase()),
    LIVE?.tracks.length > 0 && (LIVE.frames ? tile("Frames", quantity(LIVE.frames)) : tile("Followed for", duration(LIVE.duration_ns))),
  ];
}

function findingCard(finding, select) {
  const [saves, whole] = [finding.saves_at_most_ns, timeOf(frame.root)];
  const evidence = findingText(finding).replace(/; a fix [^;]*$/, ".");
  const onclick = () => select(frame.byPath.get(pathKey(finding.path)) ?? frame.root);
  return h("button.finding", { onclick, ...toned(tone(finding.kind)) },
    h("span.title", h("b", pathName(finding.path)), chip(finding.kind, finding.kind === "unclear" ? "mixed" : finding.kind),
      h("span.saves", saves == null ? "CPU time" : ["up to ", h("b", duration(saves)), ` · ${percent(Math.min((100 * saves) / whole, 100))}`])),
    h("span.advice", finding.advice),
    h("span.faint", evidence, finding.site && [" ", h("code", finding.site)]));
}

function findings(select) {
  if (!EXPLAINED) {
    return DATA.explainable && h("p.notice", "Profile with ", h("code", "--explain"),
      " to see why each range is slow, with its draws, pictures, shaders and textures.");
  }
  const cards = (list) => h(".findings", list.map((finding) => findingCard(finding, select)));
  const [best, rest] = [EXPLAINED.findings.slice(0, 3), EXPLAINED.findings.slice(3, 60)];
  return h("section", { "aria-label": "What to change" },
    best.length ? cards(best) : h("p.notice", "Nothing stands out in this frame."),
    rest.length > 0 && h("details.more", h("summary", plural(rest.length, "more finding")), cards(rest)));
}

function explorer() {
  const side = h("section.panel.details", { "aria-label": "Selection" });
  const viewer = EXPLAINED && new Viewer(frame);
  const select = (node, place = node.bar) => {
    tree.mark(node);
    timeline.mark(place?.lane == null ? null : place);
    viewer?.show(node, place?.last ?? -1);
    fill(side, details(node, frame));
  };
  const words = (node) => [node.name, node.site, node.remark, node.verdict?.cause].join(" ");
  const tree = new Tree(frame.root, columns(), select, words);
  const timeline = new Timeline(frame.lanes, (place) => select(place.node, place));
  const first = EXPLAINED?.findings[0];
  const judged = frame.ranges.filter((range) => range.verdict).sort((a, b) => timeOf(b) - timeOf(a));
  select((first && frame.byPath.get(pathKey(first.path))) ?? judged[0] ?? frame.root);
  if (frame.events.length && frame.events.length <= 20) frame.events.forEach((event) => tree.reveal(event));
  return [
    findings(select),
    timeOf(frame.root) > 0 && panel(LIVE?.frames ? "The median frame" : "Timeline", timeline.tools, timeline.element),
    h(".columns", h(".stack", viewer?.element, panel(EXPLAINED ? "Events" : "Ranges", tree.search, tree.element)), side),
  ];
}

showPage(
  !DATA.verified && chip("regressed", "unverified"),
  tiles(),
  LIVE && graphs(LIVE),
  DATA.counters.length > 0 && explorer(),
  LIVE && [slowestFrames(LIVE), eventTracks(LIVE)],
);
