// Lanes of bars along a time axis, which zooms and scrubs.

const AXIS = 22;
const LANE = 26;

/** A lane is {name, bars}; a bar is {start, end, label, tone, tip}, in order of start. */
class Timeline {
  constructor(lanes, onPick = () => {}) {
    this.onPick = onPick;
    this.canvas = h("canvas.timeline", {
      tabindex: 0, role: "slider", "aria-label": "Timeline", "aria-valuemin": 0,
    });
    this.tip = h(".tip", { hidden: "" });
    this.element = h(".plot", this.canvas, this.tip);
    const tool = (text, title, onclick) =>
      h("button.tool", { onclick, title, "aria-label": title }, text);
    this.tools = h(".tools",
      h("span.hint", "Drag to scrub · arrow keys step · Ctrl+wheel zooms · Enter fits the selection"),
      tool("−", "Zoom out", () => this.zoom(2)),
      tool("+", "Zoom in", () => this.zoom(0.5)),
      tool("Fit", "Show all", () => this.show(0, this.total)));
    this.draw = painter(this.canvas, (...args) => this.paint(...args));
    this.listen();
    this.load(lanes);
  }

  load(lanes) {
    this.lanes = lanes.filter((lane) => lane.bars.length);
    this.lanes.forEach((lane, index) => lane.bars.forEach((each) => (each.lane = index)));
    this.total = largest(this.lanes.map((lane) => largest(lane.bars.map((each) => each.end)))) || 1;
    this.gutter = this.lanes.some((lane) => lane.name) ? 92 : 0;
    this.canvas.style.height = `${AXIS + LANE * this.lanes.length + 2}px`;
    this.canvas.setAttribute("aria-valuemax", Math.round(this.total));
    this.current = null;
    this.show(0, this.total);
  }

  get width() { return this.canvas.clientWidth - this.gutter; }
  x(time) { return this.gutter + ((time - this.from) / this.span) * this.width; }
  time(x) { return this.from + ((x - this.gutter) / this.width) * this.span; }

  show(from, span) {
    this.span = clamp(span, Math.min(this.total, 100), this.total);
    this.from = clamp(from, 0, this.total - this.span);
    this.canvas.dataset.zoom = (this.total / this.span).toFixed(2);
    if (this.canvas.isConnected) this.draw();
  }

  zoom(factor, about = this.current ? (this.current.start + this.current.end) / 2 : null) {
    about ??= this.from + this.span / 2;
    this.show(about - (about - this.from) * factor, this.span * factor);
  }

  fit(target) {
    const length = target.end - target.start;
    this.show(target.start - length * 0.05, length * 1.1);
  }

  mark(target) {
    this.current = target;
    this.canvas.setAttribute("aria-valuenow", Math.round(target?.end ?? 0));
    this.canvas.setAttribute("aria-valuetext", target?.tip ?? "");
    const hidden = target && (target.end < this.from || target.start > this.from + this.span);
    this.show(hidden ? target.start - this.span / 4 : this.from, this.span);
  }

  pick(target) {
    if (!target || target === this.current) return;
    this.mark(target);
    this.onPick(target);
  }

  at(lane, time) {
    const all = this.lanes[lane]?.bars ?? [];
    const found = all[firstWhere(all, (each) => each.start > time) - 1];
    return found && time <= found.end + (2 * this.span) / this.width ? found : null;
  }

  /** What the pointer is on, or failing that, the innermost bar at its time. */
  under(event) {
    const time = clamp(this.time(event.offsetX), 0, this.total);
    let found = this.at(Math.floor((event.offsetY - AXIS) / LANE), time);
    for (let lane = this.lanes.length - 1; !found && lane >= 0; lane--) found = this.at(lane, time);
    return found;
  }

  step(by) {
    const all = this.lanes[this.current?.lane ?? 0]?.bars ?? [];
    this.pick(all[this.current ? clamp(all.indexOf(this.current) + by, 0, all.length - 1) : 0]);
  }

  climb(by) {
    if (!this.current) return this.step(0);
    const { start, end, lane } = this.current;
    for (let next = lane + by; this.lanes[next]; next += by) {
      const found = this.lanes[next].bars.find((each) => each.end > start && each.start <= end);
      if (found && (found.start < end || start === end)) return this.pick(found);
    }
  }

  listen() {
    const { canvas, tip } = this;
    const pan = (share) => this.show(this.from + this.span * share, this.span);
    onKeys(canvas, {
      ArrowLeft: () => this.step(-1), ArrowRight: () => this.step(1),
      ArrowUp: () => this.climb(-1), ArrowDown: () => this.climb(1),
      Home: () => this.step(-Infinity), End: () => this.step(Infinity),
      "Shift+ArrowLeft": () => pan(-0.25), "Shift+ArrowRight": () => pan(0.25),
      "+": () => this.zoom(0.5), "=": () => this.zoom(0.5), "-": () => this.zoom(2),
      0: () => this.show(0, this.total), Enter: () => this.current && this.fit(this.current),
    });
    canvas.addEventListener("wheel", (event) => {
      const sideways = event.deltaX || (event.shiftKey && event.deltaY);
      if (event.ctrlKey || event.metaKey) {
        this.zoom(1.01 ** clamp(event.deltaY, -40, 40), this.time(event.offsetX));
      } else if (sideways) pan(sideways / this.width);
      else return;
      event.preventDefault();
    }, { passive: false });
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      if (!event.shiftKey) this.pick(this.under(event));
    };
    canvas.ondblclick = () => this.current && this.fit(this.current);
    canvas.onpointerleave = () => (tip.hidden = true);
    canvas.onpointermove = (event) => {
      const found = this.under(event);
      if (event.buttons && event.shiftKey) pan(-event.movementX / this.width);
      else if (event.buttons) this.pick(found);
      tip.hidden = !found;
      tip.textContent = found?.tip ?? "";
      tip.style.left = `${clamp(event.offsetX + 12, 0, canvas.clientWidth - tip.offsetWidth)}px`;
      tip.style.top = `${event.offsetY + 18}px`;
    };
  }

  paint(context, width, height) {
    const [ink, faint, rule] = ["ink", "faint", "rule"].map(colour);
    const end = this.from + this.span;
    for (const time of ticks(this.from, end, this.width / 110)) {
      const [x, text] = [Math.round(this.x(time)), moment(time, end)];
      context.fillStyle = rule;
      context.fillRect(x, 2, 1, height);
      context.fillStyle = faint;
      if (x + context.measureText(text).width + 5 < width) context.fillText(text, x + 5, 10);
    }
    const shades = {};
    const shade = (name, strength) =>
      (shades[name + strength] ??= `color-mix(in srgb, ${colour(name)} ${strength}%, ${colour("panel")})`);
    const box = (each) => {
      const left = Math.max(this.x(each.start), this.gutter);
      const length = Math.min(this.x(each.end), width) - left;
      return [left, AXIS + LANE * each.lane, Math.max(length - (length > 3), 1), LANE - 3];
    };
    this.lanes.forEach((lane, index) => {
      context.fillStyle = faint;
      if (lane.name) this.label(context, lane.name, 0, AXIS + LANE * index, this.gutter - 6);
      let edge = -1;
      for (const each of lane.bars) {
        if (each.end < this.from || each.start > end) continue;
        const [left, top, length, tall] = box(each);
        if (left + length < edge + 0.9) continue; // Thousands may share a pixel.
        edge = left + length;
        context.fillStyle = shade(each.tone, each === this.current || length < 3 ? 56 : 34);
        context.beginPath();
        context.roundRect(left, top, length, tall, length > 8 ? 4 : 0);
        context.fill();
        context.fillStyle = ink;
        if (length > 28) this.label(context, each.label, left + 7, top, length - 12);
      }
    });
    if (this.current && this.current.end >= this.from && this.current.start <= end) {
      const [left, top, length, tall] = box(this.current);
      context.strokeStyle = context.fillStyle = ink;
      context.lineWidth = 1.5;
      context.beginPath();
      context.roundRect(left + 0.5, top, length - 1, tall, length > 8 ? 4 : 0);
      context.stroke();
      if (this.current.end <= end) context.fillRect(left + length - 1, AXIS - 5, 1.5, height);
    }
  }

  label(context, text, left, top, room) {
    const length = context.measureText(text).width;
    const kept = length > room ? Math.floor((text.length * room) / length) - 2 : text.length;
    const shown = kept < text.length ? `${text.slice(0, kept)}…` : text;
    if (kept > 1 || kept === text.length) context.fillText(shown, left, top + (LANE - 2) / 2);
  }
}

/** Bars that may overlap, in as few lanes as keep them apart. */
function stacked(name, all) {
  const lanes = [];
  for (const each of all.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const free = lanes.find((lane) => lane.bars.at(-1).end <= each.start);
    if (free) free.bars.push(each);
    else lanes.push({ name: lanes.length ? "" : name, bars: [each] });
  }
  return lanes;
}
