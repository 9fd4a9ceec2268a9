"""Hardware counters for a program that is run again for each pass.

The sampler sees the whole device, so it works from outside the program, which loads none of it.
"""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np

from ..engine.interfaces import Collected
from ..engine.steps import Offer
from ..model.counters import Counter
from ..model.errors import CannotMeasureError, cannot
from ..model.reasons import Reason, reason
from . import access, sampler, watchdog
from . import device as nvml
from .catalogue import catalogue
from .decoding import decode
from .formulas import Formula, formula
from .nvperf import NvperfError, explain
from .slots import WINDOWS, Slots
from .source import schedule
from .windows import EMPTY, Sample

_LOADER = "CUDA"  # which serves OpenCL and Vulkan too, and needs no EGL
_LONG_COMMANDS = 64 << 20  # of record buffer, for the counters that wrap while one runs


class _Repeat:
    """Each row's raw counters, over the passes of one repeat. The empty windows come last."""

    def __init__(self, images: sampler.Images, rows: int) -> None:
        self.sums = sampler.Sums(images, rows + len(EMPTY))
        self.windows = np.ones(rows + len(EMPTY))
        self.durations: list[np.ndarray[Any, Any]] = []  # of each pass
        self.holder: dict[str, int] = {}
        self.gaps: dict[int, Reason] = {}


class RunSampler:
    def __init__(self) -> None:
        self._session = ExitStack()
        self._access: access.Access | None = None  # whose counters are held
        self._only: access.Access | None = None  # if the machine has one GPU
        self._formulas: list[Formula] = []
        self._slots: Slots | None = None
        self._repeats: dict[int, _Repeat] = {}
        self._state: dict[str, Any] = {}  # the GPU's, while it was sampled
        self._disturbed = False

    def call(self, method: str, *args: Any) -> Any:
        try:
            return getattr(self, method)(*args)
        except (NvperfError, sampler.LostSamplesError) as error:
            raise CannotMeasureError(explain(error)) from error

    def warm(self, names: tuple[str, ...]) -> None:
        """Take a machine's only GPU's counters while the program is still loading."""
        with suppress(CannotMeasureError, NvperfError):
            if not self._access and len(gpus := nvml.gpus()) == 1:
                found = access.of(gpus[0], _LOADER)
                if isinstance(found, access.Access):
                    self._hold(found)
                    self._only = found
                    found.gpu.clocks()  # these two are slow only the first time
                    schedule(catalogue(found.chip), names)

    def _hold(self, found: access.Access) -> None:
        if self._access is None or self._access.device != found.device:
            self.release()
            size = sampler.first_buffer_size(found.device, WINDOWS) + _LONG_COMMANDS
            self._session.enter_context(sampler.session(found.device, size))
            self._access = found

    def release(self) -> None:
        if self._slots:
            self._slots.pause(surely=True)
        self._access = None
        self._session.close()

    def offer(self, device: dict[str, Any], names: Sequence[str], one_pass: bool) -> Offer:
        """With `one_pass`, a counter is left out unless it fits in beside those before it."""
        only = self._only if "NVIDIA" in device["vendor"] else None
        gpu = only.gpu if only else access.gpu_of(device)
        misplaced = None if gpu else access.misplaced(device)
        described = gpu.describe() if gpu else {"misplaced": str(misplaced)} if misplaced else {}
        found = (only or access.find(device, _LOADER)) if names else []
        try:
            if isinstance(found, access.Access):
                self._hold(found)
        except NvperfError as error:
            found = [explain(error)]
        if not isinstance(found, access.Access):
            return Offer({name: found[0] for name in names}, 0, described)
        self._found, self._chip = found, catalogue(found.chip)
        counters: dict[str, Counter | Reason] = {}
        taken: tuple[str, ...] = ()
        for name in names:
            each = formula(self._chip, name)
            if isinstance(each, Reason):
                counters[name] = each
            elif one_pass and schedule(self._chip, (*taken, name)).passes > 1:
                counters[name] = reason("needs-another-run")
            else:
                counters[name], taken = each.counter, (*taken, name)
                self._formulas.append(each)
        self._schedule = schedule(self._chip, taken)
        return Offer(counters, self._schedule.passes * bool(taken), described)

    def start(self, index: int) -> None:
        self._hold(self._found)
        self._slots = Slots(self._found.device, self._chip, self._schedule, index)

    def window(self, event: str, *args: Any) -> None:
        """The program's "open", "close" and "rest", and "pause" while it is quiet."""
        getattr(self._slots, event)(*args)
        if event == "rest":
            self._state = {"clocks": self._found.gpu.clocks()}

    def keep(self, repeat: int, rows: Sequence[list[int] | Reason]) -> None:
        """End the run, whose commands of each row are in these slots. No rows drop the run."""
        slots, self._slots = self._slots, None
        assert slots
        slots.pause(surely=True)
        if not rows:
            return
        if not slots.rests:
            raise cannot("sampler-failed", "no empty window came back")
        if slots.crowded or (idle := min(slots.rests)).shaders or idle.memory:
            raise cannot("gpu-shared")
        self._disturbed |= any(rest.shaders for rest in slots.rests)
        if repeat not in self._repeats:
            images = sampler.Images(self._found.device, self._schedule)
            self._repeats[repeat] = _Repeat(images, len(rows))
        kept, pairs = self._repeats[repeat], []
        durations = np.full(len(kept.windows), np.nan)
        for row, members in enumerate([*rows, *([slot] for slot in idle.slots)]):
            if isinstance(members, Reason):
                kept.gaps[row] = members
            elif lost := slots.lost.keys() & members:
                kept.gaps[row] = reason("sampler-failed", slots.lost[lost.pop()])
            else:
                pairs += [(slot, row) for slot in set(members)]
                kept.windows[row] = len(members)
                durations[row] = sum(slots.durations[slot] for slot in set(members))
        slots.add_to(kept.sums, pairs)
        kept.holder.update(dict.fromkeys(idle.metrics, len(kept.durations)))
        kept.durations.append(durations)

    def _sample(self, kept: _Repeat) -> Sample:
        metrics, whole = self._schedule.metrics, np.mean(kept.durations, axis=0)
        values = np.array(self._chip.evaluate(metrics, kept.sums.image, range(len(whole)))).T
        durations = {
            m: kept.durations[kept.holder[m]] if m in kept.holder else whole for m in metrics
        }
        for metric, column in zip(metrics, values, strict=True):
            column[np.isnan(durations[metric])] = np.nan
        return Sample(dict(zip(metrics, values, strict=True)), durations, kept.windows, len(EMPTY))

    def collect(self) -> Collected:
        """It leaves out each counter of which no repeat has all the passes."""
        collected = Collected({}, shared=self._disturbed, device=self._state)
        samples = [(self._sample(kept), kept) for kept in self._repeats.values()]
        gaps = {row: why for _, kept in samples for row, why in kept.gaps.items()}
        for each in self._formulas:
            complete = [
                sample
                for sample, kept in samples
                if len(kept.durations) == self._schedule.passes
                or kept.holder.keys() >= set(each.metrics())
            ]
            if complete:
                part, name = decode([each], complete, self._disturbed), each.counter.name
                collected.samples |= part.samples
                collected.missing[name] = part.missing[name] | gaps
                collected.notes += part.notes
        if self._disturbed:
            collected.notes.append(
                "Another process used the GPU now and then, so hardware counters are given only "
                "where the lowest of several runs agree. --repeat makes more runs."
            )
        return collected

    def watchdog(self, device: dict[str, Any], name: str, seconds: float) -> str | None:
        return watchdog.warning(access.gpu_of(device), name, seconds)
