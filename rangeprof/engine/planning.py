"""From the names that a user typed to the jobs that measure them."""

import difflib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..model.apis import ALIASES, APIS
from ..model.counters import PORTABLE, PRESETS, TIME, Counter, is_vendor_name
from ..model.errors import InputError, cannot
from ..model.reasons import Reason, reason
from ..model.sampled import GAUGES
from ..model.timeline import CPU_COUNTER
from .interfaces import Absent, Job, Source

OVER_TIME = {CPU_COUNTER.name: CPU_COUNTER, **GAUGES}  # counters that a replay does not have


class Request(NamedTuple):
    counters: list[str]
    required: list[str]  # asked for by name, as against through a preset


class Plan(NamedTuple):
    counters: dict[str, Counter]
    unavailable: dict[str, Reason]
    jobs: list[Job]


def unknown(
    what: str, name: str, known: Iterable[str], otherwise: str = "see `rangeprof counters`"
) -> InputError:
    nearest = difflib.get_close_matches(name, list(known), cutoff=0.5)
    hint = f"did you mean {' or '.join(nearest)}?" if nearest else otherwise
    return InputError(f"unknown {what} {name!r}; {hint}")


def api_named(typed: str) -> str:
    """An API's own name, from any way of writing it."""
    name = re.sub(r"[-_ ]", "", typed.lower())
    if (name := ALIASES.get(name, name)) not in APIS:
        raise unknown("API", typed.lower(), APIS, f"try one of {', '.join(APIS)}")
    return name


def supported_api(typed: str) -> str:
    if (name := api_named(typed)) == "direct3d":
        raise cannot("direct3d")
    return name


def resolve(names: str | Sequence[str] | None, check_vendor: Callable[[str], None]) -> Request:
    """Expand presets. `check_vendor` raises InputError for a name that no vendor knows."""
    typed = names if isinstance(names, str) else ",".join(names or ["default"])
    counters: list[str] = []
    required = []
    for name in typed.replace(",", " ").split():
        if name in PRESETS:
            counters += PRESETS[name]
            continue
        if is_vendor_name(name):
            check_vendor(name)
        elif name in OVER_TIME:
            raise InputError(
                f"{name} is followed over time; use `rangeprof live` or `rangeprof monitor`"
            )
        elif name not in PORTABLE:
            raise unknown("counter or preset", name, [*PORTABLE, *PRESETS])
        counters.append(name)
        required.append(name)
    if not counters:
        raise InputError("no counter was named")
    return Request(list(dict.fromkeys(counters)), required)


def plan(names: Sequence[str], sources: Mapping[str, Source], repeat: int | None) -> Plan:
    """Each source gets passes of its own, so that none disturbs the timers, which go first."""
    absent = Absent(reason("not-in-api"))
    probed = {name: sources.get(source_of(name), absent).probe(name) for name in names}
    rates = [
        name for name, found in probed.items() if isinstance(found, Counter) and found.per_time
    ]
    if rates:
        probed = {TIME: sources["timer"].probe(TIME), **probed}
        if isinstance(probed[TIME], Reason):
            probed.update(dict.fromkeys(rates, probed[TIME]))
    counters = {name: found for name, found in probed.items() if isinstance(found, Counter)}
    jobs = []
    for key, source in sources.items():
        if own := [name for name, counter in counters.items() if counter.source == key]:
            jobs += source.plan(own, repeat)
    jobs.sort(key=lambda job: job.source != "timer")
    unavailable = {name: found for name, found in probed.items() if isinstance(found, Reason)}
    return Plan(counters, unavailable, jobs)


def source_of(name: str) -> str:
    if name in PORTABLE:
        return PORTABLE[name].source
    return "patched" if "__sass_" in name else "hardware"
