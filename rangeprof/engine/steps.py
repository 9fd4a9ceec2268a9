"""From the counters that were asked for to the runs of a program that collect them."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from ..model.counters import PORTABLE, PRESETS, TIME, Counter
from ..model.reasons import Reason, reason
from . import planning
from .interfaces import Collected, Job
from .rows import UTILISATION

# Most wanted first: the default set has those of them that fit into one run on the GPU at hand.
_DEFAULT_HARDWARE = (
    "instructions dram_read_bytes dram_write_bytes shader_threads l2_bytes sm_util_pct "
    "l2_util_pct dram_util_pct"
).split()
_DEFAULT_OWN = *PRESETS["default"], "transfer_bytes", UTILISATION  # as far as the API has them


class Step(NamedTuple):
    """What one run collects."""

    sampled: int | None = None  # the sampler's pass
    patched: bool = False
    repeat: int = 0


class Offer(NamedTuple):
    """What a device's hardware counters can give."""

    counters: dict[str, Counter | Reason]
    passes: int
    described: dict[str, Any]  # to add to the device's own description


class _Listed:
    """A source whose counters are known, and which the program's runs collect."""

    def __init__(self, counters: dict[str, Counter | Reason]) -> None:
        self._counters = counters

    def probe(self, name: str) -> Counter | Reason:
        return self._counters.get(name) or reason("not-in-api")

    def plan(self, counters: Sequence[str], repeat: int | None) -> list[Job]:
        """A job for each, so that a run that dies costs only the counters that were in it."""
        return [Job(planning.source_of(name), (name,), 0, repeat or 1) for name in counters]

    def collect(self, job: Job, tick: object) -> Collected:
        raise AssertionError("the runs collect")


class Wanted:
    """`own`, in the methods, is what an API can give without the sampler."""

    def __init__(self, counters: list[str], named: Collection[str], repeat: int | None) -> None:
        """OpenGL's default set among the counters stands for that of the program's API."""
        self._default, self._repeat = set(counters) >= set(PRESETS["default"]), repeat or 1
        implied = set(PRESETS["default"] * self._default).difference(named)
        self._others = [name for name in counters if name not in implied]
        hardware, self.patched = map(self._of_source, ("hardware", "patched"))
        self.one_pass = self._default and not hardware
        self.hardware = list(dict.fromkeys(_DEFAULT_HARDWARE * self._default + hardware))
        self._only_patched = self.patched == counters
        self.first = Step(0 if self.hardware else None, self._only_patched)  # whatever the API

    def _of_source(self, source: str) -> list[str]:
        return [name for name in self._others if planning.source_of(name) == source]

    def _patches(self, own: Sequence[str]) -> bool:
        return bool(self.patched) and "patched" in map(planning.source_of, own)

    def steps(self, own: Sequence[str], passes: int) -> list[Step]:
        """The sampler's passes run one command at a time, and patched kernels run slowly."""
        patches = self._patches(own)
        free = UTILISATION in self._others if passes else not (patches and self._only_patched)
        steps = [*map(Step, range(passes)), *[Step()] * free, *[Step(patched=True)] * patches]
        return [step._replace(repeat=number) for number in range(self._repeat) for step in steps]

    def plan(self, own: Sequence[str], offered: dict[str, Counter | Reason]) -> planning.Plan:
        """`offered` is what the sampler has said of the hardware counters."""
        counters = offered | {name: PORTABLE[name] for name in own}
        for name in self.patched * self._patches(own):
            vendors = Counter(name, "count", name, "Counted by patching the kernel", "patched")
            counters.setdefault(name, vendors)
        usual = [*(name for name in own if name in _DEFAULT_OWN), *_DEFAULT_HARDWARE]
        names = list(dict.fromkeys(usual * self._default + self._others))
        sources = dict.fromkeys(map(planning.source_of, [TIME, *names]), _Listed(counters))
        return planning.plan(names, sources, self._repeat)
