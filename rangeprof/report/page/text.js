// Numbers as a person reads them. They read the same as in report/text.py.

const TIME = "gpu_time_ns";
const BYTES = [[1e12, " TB"], [1e9, " GB"], [1e6, " MB"], [1e3, " kB"], [1, " B"]];
const SCALES = {
  ns: [[1e9, " s"], [1e6, " ms"], [1e3, " µs"], [1, " ns"]],
  bytes: BYTES,
  "bytes/second": BYTES.map(([size, suffix]) => [size, `${suffix}/s`]),
};
const COUNTS = [[1e12, "T"], [1e9, "G"], [1e6, "M"]];
const SUFFIXES = { MHz: " MHz", W: " W", "°C": " °C" };
const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

function percent(value) {
  if (value > 0 && value < 0.05) return "<0.1%";
  return `${value.toFixed(value > 0 && value < 9.95 ? 1 : 0)}%`;
}

function quantity(value, unit = "count") {
  if (value < 0) return `−${quantity(-value, unit)}`;
  if (unit === "percent") return percent(value);
  const digits = (each) => each.toFixed(each >= 99.95 ? 0 : each >= 9.995 ? 1 : 2);
  const rate = !SCALES[unit] && unit.endsWith("/second") ? "/s" : "";
  for (const [size, suffix] of SCALES[unit] ?? COUNTS) {
    if (size === 1) return value.toFixed(0) + suffix;
    if (value >= size * 0.9995) return digits(value / size) + suffix + rate;
  }
  const whole = value >= 100 || Number.isInteger(value);
  return (whole ? GROUPED.format(value) : `${+value.toPrecision(3)}`) + (SUFFIXES[unit] ?? rate);
}

const duration = (value) => quantity(value, "ns");
const pathName = (path) => path.join(" / ") || "frame";
const pathKey = (path) => JSON.stringify(path);
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const plural = (count, noun) => `${quantity(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Round values from `low` to `high`, about `count` of them. */
function ticks(low, high, count) {
  const rough = (high - low) / Math.max(count, 1);
  if (!(rough > 0)) return [low];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((each) => each * power >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** For an axis, with as many digits as tell neighbours apart. */
function moment(value, largest) {
  const [size, suffix] = SCALES.ns.find(([each]) => largest >= each) ?? [1, " ns"];
  return +(value / size).toPrecision(9) + suffix;
}
