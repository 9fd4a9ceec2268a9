// Figures over time, and the frames and events of a live run.

const TRACK_NAMES = { frame_time_ns: "Frame time", gpu_time_ns: "GPU time", cpu_time_ns: "CPU time" };
const TRACK_TONES = ["blue", "violet", "teal", "orange", "green", "pink", "yellow"];

/** The line joins the points' means, and the band holds their least and greatest samples. */
function graph(track, index, length, cursor) {
  const { times_ns: times, values, lows, highs, unit } = track;
  const name = TRACK_NAMES[track.name] ?? track.name;
  const text = (value) => track.labels?.[value] ?? quantity(value, unit);
  const top = unit === "percent" ? 100 : largest(highs) * 1.08 || 1;
  const reading = h("span.figure");
  const canvas = h("canvas.graph", { tabindex: 0, role: "img", "aria-label": `${name} over time` });
  const left = 66;
  const nearest = () => Math.max(firstWhere(times, (time) => time > cursor.time) - 1, 0);
  const draw = painter(canvas, (context, width, height) => {
    const x = (time) => left + (time / length) * (width - left - 2);
    const y = (value) => height - 20 - (value / top) * (height - 28);
    for (const value of track.labels ? [0] : ticks(0, top, 5)) {
      context.fillStyle = colour("rule");
      context.fillRect(left, Math.round(y(value)), width, 1);
      context.fillStyle = colour("faint");
      context.textAlign = "right";
      context.fillText(unit === "ns" ? moment(value, top) : text(value), left - 8, y(value));
    }
    context.textAlign = "left";
    for (const time of ticks(0, length * 0.94, width / 70)) context.fillText(moment(time, length), x(time), height - 7);
    context.fillStyle = context.strokeStyle = colour(TRACK_TONES[index % TRACK_TONES.length]);
    context.lineWidth = 1.5;
    context.lineJoin = context.lineCap = "round";
    const line = new Path2D();
    context.globalAlpha = 0.3;
    values.forEach((value, at) => {
      if (value == null) return;
      if (values[at - 1] == null) line.moveTo(x(times[at]), y(value));
      line.lineTo(x(times[at]), y(value));
      const room = Math.max(x(times[at + 1] ?? times[at]) - x(times[at]), 1);
      context.fillRect(x(times[at]) - room / 2, y(highs[at]), room, y(lows[at]) - y(highs[at]));
    });
    context.globalAlpha = 1;
    context.stroke(line);
    const known = values.filter((value) => value != null);
    if (cursor.time == null) {
      const mean = track.labels ? "" : `mean ${text(sum(known) / known.length)} · `;
      reading.textContent = known.length ? `${mean}highest ${text(largest(highs))}` : "no samples";
    } else if (times.length) {
      const at = nearest();
      context.fillStyle = colour("ink");
      context.fillRect(x(times[at]), 4, 1, height - 24);
      reading.textContent = `${values[at] == null ? "no sample" : text(values[at])} at ${duration(times[at])}`;
    }
  });
  cursor.followers.push(draw);
  const move = (time) => {
    cursor.time = time;
    cursor.followers.forEach((follow) => follow());
  };
  const step = (by) => move(times[cursor.time == null ? 0 : clamp(nearest() + by, 0, times.length - 1)]);
  canvas.onpointermove = (event) => move(((event.offsetX - left) / (canvas.clientWidth - left)) * length);
  canvas.onpointerleave = canvas.onblur = () => move(null);
  onKeys(canvas, {
    ArrowLeft: () => step(-1), ArrowRight: () => step(1),
    "Shift+ArrowLeft": () => step(-20), "Shift+ArrowRight": () => step(20),
  });
  return panel(name, reading, h(".plot", canvas));
}

function graphs({ tracks, duration_ns }) {
  const cursor = { time: null, followers: [] };
  const length = Math.max(duration_ns, ...tracks.map((track) => track.times_ns.at(-1) ?? 0), 1);
  return tracks.length > 0 && h(".graphs", tracks.map((track, index) => graph(track, index, length, cursor)));
}

function frameLanes({ spans }) {
  const origin = spans[0].cpu_start_ns;
  return ["cpu", "gpu"].flatMap((side) => stacked(side.toUpperCase(), spans
    .filter((span) => span[`${side}_start_ns`] != null)
    .map((span) => {
      const label = `${span.path.at(-1) ?? "frame"}  ${duration(span[`${side}_time_ns`])}`;
      const [start, end] = ["start", "end"].map((edge) => span[`${side}_${edge}_ns`] - origin);
      return { start, end, label, tip: label, tone: tone(side) };
    })));
}

function slowestFrames({ slowest }) {
  if (!slowest.length) return null;
  const timeline = new Timeline([]);
  const why = h("p.why");
  const choose = (index) => {
    why.textContent = slowest[index].cause && `Most of the excess: ${slowest[index].cause}.`;
    buttons.forEach((button, at) => (button.ariaPressed = at === index));
    timeline.load(frameLanes(slowest[index]));
  };
  const buttons = slowest.map((frame, index) => h("button.choice", { onclick: () => choose(index) },
    h("b", duration(frame.frame_time_ns)), ` frame ${quantity(frame.number)} `, chip(frame.limit, frame.limit.toUpperCase())));
  choose(0);
  return panel("The slowest frames", timeline.tools, h(".choices", buttons), timeline.element, why);
}

function eventTracks({ events }) {
  if (!events.length) return null;
  const origin = events.reduce((least, event) => Math.min(least, event.start_ns), Infinity);
  const tracks = new Map(events.map((event) => [event.track, []]));
  const names = [...tracks.keys()];
  for (const { track, name, start_ns, end_ns, details } of events) {
    const tip = [name, duration(end_ns - start_ns), ...Object.entries(details).map((pair) => pair.join(": "))];
    tracks.get(track).push({
      start: start_ns - origin, end: end_ns - origin, label: name, tip: tip.join(" · "),
      tone: TRACK_TONES[names.indexOf(track) % TRACK_TONES.length],
    });
  }
  const timeline = new Timeline([...tracks].flatMap(([name, all]) => stacked(name, all).slice(0, 8)));
  return panel("As it ran", timeline.tools, timeline.element);
}
