// The render target as it stood after the selection, and the overdraw of its range.

const HEAT = { 1: "27408b", 2: "1f9e89", 3: "8fd744", 4: "fde725", 5: "fca50a", 6: "f0582b", 8: "d01c4b", "16+": "ffffff" };
const sizeOf = (image) => image.size.join("×");

class Viewer {
  constructor(frame) {
    this.frame = frame;
    this.wanted = null; // The name of the image that was last chosen, which scrubbing keeps.
    [this.stage, this.strip] = [h(".stage"), h(".strip", { role: "group", "aria-label": "Images" })];
    [this.when, this.caption] = [h("span.hint"), h("p.caption")];
    this.element = panel("Render target", this.when, this.stage, h(".under", this.strip, this.caption));
  }

  /** The first from this event on within its range, or else the last before it. */
  shot(event) {
    const [{ shots }, { events }] = [EXPLAINED, this.frame];
    const index = firstWhere(shots, (shot) => shot.event >= event);
    const next = shots[index];
    return next && events[next.event].parent === events[event]?.parent ? next : shots[index - 1];
  }

  show(node, last) {
    const [shot, { overdraw }] = [this.shot(last), rangeOf(node)];
    const views = (shot?.images ?? []).filter((image) => image.picture != null).map((image) => ({
      ...image, text: [sizeOf(image), image.format, image.shown].filter(Boolean).join(" · "),
    }));
    if (overdraw) views.push({ name: "overdraw", picture: overdraw.picture, text: heatLegend(overdraw) });
    const after = shot && this.frame.events[shot.event];
    const exact = after?.index === last && node.path;
    this.when.textContent = !after ? "" : exact ? `after ${pathName(node.path)}`
      : `after ${after.name}, in ${pathName(after.parent.path)}`;
    const buttons = views.map((view) => h("button.thumb", {
      title: view.name, onclick: () => { this.wanted = view.name; choose(view); },
    }, h("img", { src: pictureUrl(view.picture), alt: "" }), h("span", view.name)));
    const choose = (view) => {
      buttons.forEach((button, index) => (button.ariaPressed = views[index] === view));
      fill(this.stage, view ? picture(view) : h("p.empty", "Nothing has been drawn to a target yet."));
      fill(this.caption, view && [h("b", view.name), " ", view.text]);
    };
    fill(this.strip, buttons);
    choose(views.find((view) => view.name === this.wanted) ?? views[0]);
  }
}

function picture(image) {
  const blocky = image.size && Math.max(...image.size) <= 128;
  return h(blocky ? "img.blocky" : "img", { src: pictureUrl(image.picture), alt: image.name });
}

function heatLegend(overdraw) {
  const steps = Object.entries(HEAT).map(([count, code]) => h("span", { "--tone": `#${code}` }, count));
  return [
    `${overdraw.mean.toFixed(1)} writes for each covered pixel of ${overdraw.target}, and at most `,
    `${quantity(overdraw.most)} `, h("span.legend", steps),
  ];
}
