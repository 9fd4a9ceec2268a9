"""Numbers and names, as a person reads them."""

import re

_SCALES = {
    "ns": [(1e9, " s"), (1e6, " ms"), (1e3, " µs"), (1, " ns")],
    "bytes": [(1e12, " TB"), (1e9, " GB"), (1e6, " MB"), (1e3, " kB"), (1, " B")],
    "bytes/second": [(1e12, " TB/s"), (1e9, " GB/s"), (1e6, " MB/s"), (1e3, " kB/s"), (1, " B/s")],
}
_COUNTS = [(1e12, "T"), (1e9, "G"), (1e6, "M")]
_SUFFIXES = {"MHz": " MHz", "W": " W", "°C": " °C"}
# Control characters, and those that reorder or break a line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: object) -> str:
    """Text from a program or a file, which must not be able to steer the terminal."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def _digits(value: float) -> str:
    return f"{value:.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f}"


def percent(value: float) -> str:
    return "<0.1%" if 0 < value < 0.05 else f"{value:.{int(0 < value < 9.95)}f}%"


def quantity(value: float, unit: str) -> str:
    if unit == "percent":
        return percent(value)
    rate = "/s" * (unit not in _SCALES and unit.endswith("/second"))
    for size, suffix in _SCALES.get(unit, _COUNTS):
        if value >= size * 0.9995 or size == 1:
            return (f"{value:.0f}" if size == 1 else _digits(value / size)) + suffix + rate
    number = f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"
    return number + _SUFFIXES.get(unit, rate)
