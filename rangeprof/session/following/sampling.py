"""Sampling a GPU's figures by name."""

import time
from collections.abc import Iterable
from typing import Any, TypeVar

from ...engine.planning import unknown
from ...engine.series import Series
from ...model.counters import PORTABLE, Counter, is_vendor_name
from ...model.errors import CannotMeasureError, InputError, cannot
from ...model.profile import Profile
from ...model.reasons import Reason, reason
from ...model.sampled import GAUGES, GROUPS
from ...model.timeline import CPU_TIME, Track
from ...nvidia import access, device, formulas, gauges, stream
from ...nvidia.catalogue import catalogue

T = TypeVar("T")


def expanded(typed: Iterable[str]) -> list[str]:
    """Groups become their members. Raises InputError for a name that nothing knows."""
    names = []
    for name in ",".join(typed).replace(",", " ").split():
        if is_vendor_name(name):
            formulas.check_name(name)
        elif name not in (known := [*GAUGES, *GROUPS, *PORTABLE, CPU_TIME]):
            raise unknown("counter", name, known)
        names += GROUPS.get(name, name).split()
    if not names:
        raise InputError("no counter was named")
    return list(dict.fromkeys(names))


def _chosen(choice: int | str | dict[str, Any] | None) -> device.Gpu | Reason:
    if isinstance(choice, dict):  # a context's device
        code = "software-renderer" if choice["software"] else "not-nvidia"
        return access.gpu_of(choice) or access.misplaced(choice) or reason(code, choice["renderer"])
    try:
        present = device.gpus()
    except CannotMeasureError as error:
        return error.reason
    wanted = str(choice or 0).lower()
    for index, gpu in enumerate(present):
        if wanted == str(index) or (not wanted.isdigit() and wanted in gpu.name.lower()):
            return gpu
    if not present:
        return reason("no-nvidia-driver", "it lists no GPU")
    listed = ", ".join(f"{index} ({gpu.name})" for index, gpu in enumerate(present))
    raise InputError(f"there is no GPU {choice!r}; there are {listed}")


class Sampler:
    """Figures of a whole GPU, whichever processes and APIs use it. It needs no context.

    `device` is a GPU's number or part of its name. Tracks count time from `origin_ns`, or from now.
    """

    def __init__(
        self, *names: str, device: int | str | dict[str, Any] | None = None, origin_ns: int = 0
    ) -> None:
        self.gpu = _chosen(device)
        self.origin_ns = self._sampled_at = origin_ns or time.monotonic_ns()
        self.counters: dict[str, Counter] = {}
        self.missing: dict[str, Reason] = {}  # why a value of the last sample was None
        self._series: dict[str, Series] = {}
        self._amounts: set[str] = set()
        self._failures: dict[str, Reason] = {}  # the first of each name
        self._succeeded: set[str] = set()
        self._stream: stream.Stream | None = None
        try:
            if names:
                self.add(*names)
        except BaseException:
            self.close()
            raise

    def add(self, *names: str) -> None:
        """Raises InputError for an unknown name, and CannotMeasureError for an unavailable one."""
        for name in expanded(names):
            try:
                self._add(name)
            except CannotMeasureError as error:
                why = error.reason
                raise CannotMeasureError(
                    why._replace(cause=f"cannot sample {name}: {why.cause}")
                ) from None

    def add_available(self, *names: str) -> dict[str, Reason]:
        """Add those that can be sampled, and say why each of the others cannot."""
        unavailable = {}
        for name in expanded(names):
            try:
                self._add(name)
            except CannotMeasureError as error:
                unavailable[name] = error.reason
        return unavailable

    def _add(self, name: str) -> None:
        if name in self.counters:
            return
        if name == CPU_TIME or (name in PORTABLE and PORTABLE[name].source != "hardware"):
            raise cannot("not-sampled")
        gpu = _granted(self.gpu)
        if name in GAUGES:
            _granted(gauges.read(gpu, name))
        counter = self.counters[name] = GAUGES.get(name) or self._add_hardware(gpu, name)
        unit = counter.unit + "/second" * (name in self._amounts)
        self._series[name] = Series(name, unit, self.origin_ns)

    def _add_hardware(self, gpu: device.Gpu, name: str) -> Counter:
        found = access.of(gpu)
        if isinstance(found, list):
            raise CannotMeasureError(found[0])
        chip, earlier = catalogue(found.chip), self._stream
        formula = _granted(formulas.formula(chip, name))
        wanted = [*(earlier.formulas if earlier else ()), formula]
        planned = stream.single_pass(chip, wanted)
        if earlier:
            earlier.close()  # should the new one fail, its next sample starts it again
        self._stream = stream.Stream(found.device, chip, wanted, planned)
        self._sampled_at = time.monotonic_ns()
        if stream.accumulates(formula):
            self._amounts.add(name)
        return formula.counter

    def sample(self) -> dict[str, float | None]:
        """Each value, or None with its reason in `missing`.

        A hardware counter covers the time since the sample before.
        """
        found, seconds = self._stream.sample() if self._stream else ({}, 0)
        since, self._sampled_at = self._sampled_at, time.monotonic_ns()
        self.missing, values = {}, dict[str, float | None]()
        for name in self.counters:
            value = found[name] if name in found else gauges.read(_granted(self.gpu), name)
            now = since if name in found else self._sampled_at  # a window goes by its start
            if isinstance(value, Reason):
                self.missing[name], values[name] = value, None
                self._series[name].add([now], [None])
            else:
                values[name] = value
                self._series[name].add([now], [value / seconds if name in self._amounts else value])
            if isinstance(value, Reason) and value.code != "undefined":  # as on an idle GPU
                self._failures.setdefault(name, value)
            else:
                self._succeeded.add(name)
        return values

    @property
    def tracks(self) -> list[Track]:
        """Every sample so far, in bounded memory. Amounts are given per second."""
        return [series.track() for series in self._series.values()]

    def close(self) -> None:
        """Let go of the hardware counters, which one process at a time can hold."""
        if held := self._stream:
            self._stream = None
            for formula in held.formulas:
                del self.counters[formula.counter.name]
            held.close()

    def __enter__(self) -> "Sampler":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def with_failures(profile: Profile, sampler: Sampler) -> Profile:
    """Adds why the sampler's tracks have gaps. A name with nothing else is unavailable."""
    for name, why in sampler._failures.items():
        if name in sampler._succeeded:
            profile.notes.append(f"Some samples of {name} failed: {why.cause} [{why.code}]")
        else:
            profile.unavailable = profile.unavailable | {name: why}
    return profile


def _granted(found: T | Reason) -> T:
    if isinstance(found, Reason):
        raise CannotMeasureError(found)
    return found
