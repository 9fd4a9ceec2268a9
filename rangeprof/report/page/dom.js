// Building the page. Every string goes in as a text node, so a name can never become markup.

const DATA = JSON.parse(document.getElementById("data").textContent);

/** `h("p.note", {title}, ...children)`. Children that are null, false or empty are left out. */
function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.className = classes.join(" ");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value);
  }
  return fill(element, ...rest);
}

function fill(element, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children.flat(Infinity)) if (child) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const largest = (values) => values.reduce((a, b) => Math.max(a, b ?? 0), 0);
const sum = (values) => values.reduce((a, b) => a + (b ?? 0), 0);
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** The first index at which `test` holds, given that it holds from there on. */
function firstWhere(list, test) {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(list[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

const TONES = {
  "pixel shading": "violet", "compute shading": "violet", texturing: "teal",
  "memory bandwidth": "orange", transfers: "orange", stall: "orange", geometry: "blue",
  "small triangles": "blue", "no samples": "blue", blending: "pink", overdraw: "pink",
  "draw submission": "yellow", "redundant state": "yellow", rasterisation: "green",
  "colour output": "pink",
  regressed: "red", improved: "green", inconclusive: "yellow", "within budget": "blue",
  new: "violet", gone: "orange", gpu: "violet", cpu: "teal", display: "blue",
};
const tone = (kind) => (Object.hasOwn(TONES, kind) ? TONES[kind] : "grey");
const toned = (name) => ({ "--tone": `var(--${name})` });
const chip = (kind, text = kind) => h("span.chip", toned(tone(kind)), text);
const bar = (share, name) =>
  h("span.bar", { "--share": clamp(share, 0, 1), ...(name && toned(name)) });
const tile = (label, value, note) =>
  h(".tile", h("dt", label), h("dd", value, note && h("small", note)));
const panel = (title, tools, ...body) =>
  h("section.panel", { "aria-label": title }, h("header", h("h2", title), tools), ...body);

/** Bars on one scale, from rows of a label, a share, its figure and a colour. */
const bars = (rows) =>
  h(".bars", rows.map(([label, share, figure, name]) =>
    h(".line", h("span", label), bar(share, name), h("span.figure", figure))));

/** Calls `paint(context, width, height)` whenever the size or theme changes, and when asked. */
function painter(canvas, paint) {
  const draw = () => {
    const { clientWidth: width, clientHeight: height } = canvas;
    [canvas.width, canvas.height] = [width, height].map((side) => side * devicePixelRatio);
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `12px ${getComputedStyle(canvas).fontFamily}`;
    context.textBaseline = "middle";
    paint(context, width, height);
  };
  new ResizeObserver(draw).observe(canvas);
  addEventListener("themed", draw);
  return draw;
}

/** Runs the action that `actions` has for a key, such as "ArrowUp" or "Shift+ArrowUp". */
function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    const action = (event.shiftKey && actions[`Shift+${event.key}`]) || actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target !== element) return;
    event.preventDefault();
    action();
  });
}

function themeButton() {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const apply = (isDark) => {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    dispatchEvent(new Event("themed"));
  };
  apply(dark.matches);
  dark.addEventListener("change", () => apply(dark.matches));
  const onclick = () => apply(document.documentElement.dataset.theme !== "dark");
  return h("button.tool", { onclick, title: "Light or dark", "aria-label": "Light or dark" }, "◐");
}

function showPage(badge, tiles, ...sections) {
  const about = h(".about", h("h1", DATA.title, badge), DATA.heading.map((line) => h("p", line)));
  document.body.append(
    h("header.top", about, h("dl.tiles", tiles), themeButton()),
    h("main", sections),
    h("footer", DATA.notes.map((note) => h("p", note)), h("p", "Made by rangeprof.")),
  );
}
