// All that is known of the selected range or event.

const UNITS = {
  sm_util_pct: "Shader cores", occupancy_pct: "Warp slots", tex_util_pct: "Texture units",
  l2_util_pct: "L2 cache", dram_util_pct: "Video memory", rop_busy_pct: "Colour output",
  primitive_busy_pct: "Primitive distributor",
};
const MOST_LISTED = 24;
const GLSL = new RegExp([
  String.raw`(?<comment>\/\/.*|\/\*[^]*?(?:\*\/|$(?![^])))`,
  String.raw`(?<directive>^[ ]*#[ ]*\w+)`,
  String.raw`(?<numeral>\b\d[\w.]*|\.\d\w*)`,
  String.raw`(?<type>\b(?:void|bool|u?int|float|double|[biud]?vec\d|d?mat\d\w*|[iu]?(?:sampler|image)[\dCB]\w*)\b)`,
  String.raw`(?<keyword>\b(?:if|else|for|while|do|switch|case|break|continue|return|discard|const|in|out|inout|uniform|buffer|shared|layout|struct|attribute|varying|flat|precision)\b)`,
].join("|"), "gm");

const part = (title, ...body) => h("section.part", { "aria-label": title }, h("h3", title), ...body);

function highlighted(source) {
  const pieces = [];
  let done = 0;
  for (const match of source.matchAll(GLSL)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    pieces.push(source.slice(done, match.index), h(`span.${kind}`, match[0]));
    done = match.index + match[0].length;
  }
  const numbers = source.trimEnd().split("\n").map((_, line) => line + 1).join("\n");
  return h(".source", { tabindex: 0 },
    h("pre.numbers", { "aria-hidden": true }, numbers), h("pre.code", pieces, source.slice(done)));
}

function experiments({ verdict }) {
  const trials = Object.entries(verdict?.experiments ?? {});
  if (!trials.length) return null;
  const [whole, most] = [trials[0][1][0], largest(trials.map(([, [time]]) => time))];
  return part("Its best time in replays with", bars(trials.map(([name, [time, noise]], index) => {
    const change = Math.round(100 * (time / whole - 1));
    const text = !index ? "" : change ? `${change > 0 ? "+" : "−"}${Math.abs(change)}%` : "0%";
    const figures = h("span", { title: `± ${duration(noise)}` }, duration(time), h("b", text));
    return [name, time / most, figures, index && change < 0 ? tone(verdict.cause) : "grey"];
  })));
}

function utilisation(node) {
  const units = DATA.counters.filter(({ name }) => UNITS[name] && name in node.values);
  if (!units.length) {
    return DATA.noUnits && node.path && part("Units, against their peak", h("p.faint", `Not measured: ${DATA.noUnits}`));
  }
  return part("Units, against their peak", bars(units.map((counter) => {
    const level = node.values[counter.name] ?? 0;
    const name = h("span", { title: counter.description }, UNITS[counter.name]);
    return [name, level / 100, figure(node, counter), level >= 60 ? "orange" : "blue"];
  })));
}

function counterList(node, frame) {
  const listed = frame.counters.filter(({ name }) => name !== TIME && !UNITS[name] && figure(node, { name }));
  return listed.length > 0 && h("dl.counters", listed.map((counter) =>
    h("", { title: counter.description }, h("dt", counter.label), h("dd", figure(node, counter)))));
}

/** What follows the finding's title. */
const findingText = ({ sentence }) => capital(sentence.replace(/^[^:]*: /, ""));

function verdictBox({ verdict }) {
  return verdict && h(".verdict", toned(tone(verdict.cause)),
    h("p", verdict.sentence), verdict.advice && h("p.advice", verdict.advice));
}

function otherFindings({ path, verdict }) {
  const own = (path && EXPLAINED?.findings || []).filter((finding) =>
    pathKey(finding.path) === pathKey(path) && finding.sentence !== verdict?.sentence);
  return own.length > 0 && part("Findings", h(".also", own.map((finding) =>
    [chip(finding.kind), h("p", h("b", finding.advice), " ", h("span.faint", findingText(finding)))])));
}

/** The first few, and a button for the rest. */
function limited(selector, items, make, most = MOST_LISTED) {
  const list = h(selector, items.slice(0, most).map(make));
  const more = items.length > most && h("button.tool", {
    onclick: () => { fill(list, items.map(make)); more.remove(); },
  }, `Show all ${quantity(items.length)}`);
  return [list, more];
}

function resources(range) {
  const all = (range.resources ?? []).map((index) => EXPLAINED.resources[index]);
  const [textures, buffers] = [true, false].map((textured) =>
    all.filter((each) => each.size.length > 0 === textured).sort((a, b) => b.bytes - a.bytes));
  const texture = (image) => h("figure", { title: image.shown },
    image.picture == null ? h(".blank", "no preview") : picture(image),
    h("figcaption", h("b", { title: image.name }, image.name), h("span", `${sizeOf(image)} ${image.format}`),
      h("span", `${image.kind}, ${quantity(image.bytes, "bytes")}`)));
  const buffer = (each) => h("li", h("b", { title: each.name }, each.name), h("span", { title: each.format }, each.format),
    h("code", { title: each.shown }, each.shown), h("span.figure", quantity(each.bytes, "bytes")));
  return [
    textures.length > 0 && part("Textures", limited(".textures", textures, texture)),
    buffers.length > 0 && part("Buffers", limited("ul.buffers", buffers, buffer, 6)),
  ];
}

/** Those of the dearest program come first, with its last stage open. */
function shaders(node, frame) {
  const events = node.path ? node.spans.flatMap((span) => frame.events.slice(...span)) : [node];
  const times = new Map();
  for (const { program, values } of events.filter((event) => event.program)) {
    times.set(program, (times.get(program) ?? 0) + (values[TIME] ?? 0));
  }
  const programs = [...times.keys()].sort((a, b) => times.get(b) - times.get(a));
  const stage = (program) => ([name, source]) => {
    const open = program === programs[0] && /fragment|compute/.test(name);
    const body = () => (source ? highlighted(source) : h("p.faint", "It was given as a binary."));
    const lines = source && h("span.remark", plural(source.trimEnd().split("\n").length, "line"));
    const element = h("details", { open: open ? "" : null },
      h("summary", h("b", program.name), ` ${name} `, lines), open && body());
    element.ontoggle = () => element.children.length < 2 && element.append(body());
    return element;
  };
  const listing = (program) => program.stages.length ? program.stages.map(stage(program))
    : h("p.faint", `${capital(program.name)}: there is no shader source.`);
  return programs.length > 0 && part("Shaders", limited("", programs, listing));
}

function details(node, frame) {
  const [time, whole] = [timeOf(node), timeOf(frame.root)];
  const remarks = [
    time && node.spread != null && `± ${percent((100 * node.spread) / time)}`,
    time != null && whole && node.parent && node.path && `${percent((100 * time) / whole)} of the frame`,
    !node.path && "timed by itself",
  ];
  const where = node.path ? node.path.slice(0, -1).join(" / ") : [pathName(node.parent.path), node.site].filter(Boolean).join(" · ");
  return [
    h("header",
      h(".about", h("h2", node.name, node.verdict && chip(node.verdict.cause)), where && h("p.faint", where)),
      time != null && h(".time", h("b", duration(time)), h("span.faint", remarks.filter(Boolean).join(" · ")))),
    verdictBox(node), experiments(node), utilisation(node), counterList(node, frame), otherFindings(node),
    EXPLAINED && [resources(rangeOf(node)), shaders(node, frame)],
  ];
}
