"""The counters that can be asked for. It needs no GPU."""

from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatch
from importlib import import_module
from typing import NamedTuple

from ..engine.planning import OVER_TIME, supported_api, unknown
from ..model.counters import PORTABLE, Counter
from ..model.errors import CannotMeasureError
from ..nvidia import access, device, source
from ..nvidia.catalogue import Catalogue
from ..nvidia.formulas import Formula, formula, named
from ..report.listing import Entry

_USUAL_CHIP = "AD102"  # where the machine has none of its own
_OPENGL_SOURCES = "timer", "calls", "statistics"


class Listing(NamedTuple):
    entries: list[Entry]
    chip: str | None  # for which the hardware counters' passes are given


def _own_chip() -> Catalogue | None:
    """This machine's, or else a usual one. None without NVIDIA's library."""
    found: list[str] = []
    with suppress(CannotMeasureError):
        found = list(filter(None, map(access.chip_of, device.gpus()[:1])))
    with suppress(CannotMeasureError):
        return named(found[0] if found else _USUAL_CHIP)
    return None


def _in_api(api: str) -> list[Counter]:
    if api in ("opengl", "gles"):
        own = [name for name, counter in PORTABLE.items() if counter.source in _OPENGL_SOURCES]
    else:
        own = import_module(f"...{api}", __name__).COUNTERS
    return [c for c in PORTABLE.values() if c.name in own or c.source == "hardware"]


def _on_chip(chip: Catalogue, names: Iterable[str]) -> list[Counter]:
    found = (formula(chip, name) for name in names)
    return [each.counter for each in found if isinstance(each, Formula)]


def _passes(counter: Counter, chip: Catalogue | None) -> int | None:
    if counter.source != "hardware":
        return int(counter.source != "calls" and counter.name not in OVER_TIME)
    return source.schedule(chip, (counter.name,)).passes if chip else None


def listed(api: str | None = None, chip: str | None = None, pattern: str | None = None) -> Listing:
    """The portable counters. With a chip or a pattern, NVIDIA's own too."""
    counters = _in_api(supported_api(api)) if api else [*PORTABLE.values(), *OVER_TIME.values()]
    catalogue = named(chip) if chip else _own_chip()
    if catalogue and (chip or pattern):
        counters += _on_chip(catalogue, catalogue.bases)
    wanted = f"*{(pattern or '').lower()}*"
    found = [
        c for c in counters if any(fnmatch(t.lower(), wanted) for t in (c.name, c.description))
    ]
    if catalogue and pattern and not found:  # a whole name, with its suffixes
        found = _on_chip(catalogue, [pattern] * ("__" in pattern))
    if not found:
        names = [counter.name for counter in counters]
        raise unknown("counter", pattern or "", names, "no counter matches it")
    entries = [Entry(counter, _passes(counter, catalogue)) for counter in found]
    return Listing(entries, catalogue.chip if catalogue else None)
