"""A session of the device-wide sampler, whose windows are cut by CPU triggers."""

import ctypes as ct
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from .catalogue import Schedule
from .nvperf import buffer, call, record

Image = ct.Array[ct.c_char]
_CPU_TRIGGER = 1


class LostSamplesError(Exception):
    """The sampler did not hand back one sample for each trigger."""


def _sampler(function: str, device: int, **values: object) -> int:
    params = call(f"GPU_PeriodicSampler_{function}", device=device, **values)
    return getattr(params, "size", 0)


def new_image(device: int, schedule: Schedule, samples: int) -> Image:
    options = record(
        "p prefix, z size, i samples, i append_mode",
        prefix=schedule.prefix,
        size=len(schedule.prefix),
        samples=samples,
    )
    image = buffer(_sampler("CounterDataImage_CalculateSize", device, options=options))
    _sampler("CounterDataImage_Initialize", device, options=options, image=image, size=len(image))
    return image


@contextmanager
def session(device: int, samples: int) -> Iterator[None]:
    """Hold the GPU's counters, which one process at a time can do, with room for `samples`."""
    # Sized for every unit of the chip: the size that the library gives for a config can overflow.
    size = _sampler("CalculateRecordBufferSize", device, samples=2 * samples + 64)
    triggers = (ct.c_uint32 * 1)(_CPU_TRIGGER)
    _sampler("BeginSession_V2", device, ranges=1, triggers=triggers, trigger_count=1, size=size)
    try:
        yield
    finally:
        _sampler("EndSession", device)


def sample(
    device: int,
    schedule: Schedule,
    index: int,
    triggers: int,
    run: Callable[[Callable[[], object]], None],
) -> Image:
    """Collect pass `index` while `run` fires the trigger that it is given `triggers` times.

    Sample n of the image ends at trigger n, so sample 0 holds whatever came before the first.
    """
    image = new_image(device, schedule, triggers + 1)
    config = schedule.config
    _sampler("SetConfig", device, config=config, config_size=len(config), index=index)
    _sampler("StartSampling", device)
    try:
        run(lambda: _sampler("CpuTrigger", device))
    finally:
        _sampler("StopSampling", device)
    held = {"image": image, "size": len(image)}
    decoded = call("GPU_PeriodicSampler_DecodeCounters", device=device, ranges=1, **held)
    # `completed` stays 0 until all passes are merged.
    populated = call("PeriodicSampler_CounterData_GetInfo", **held).populated
    if decoded.overflow or decoded.dropped or decoded.merged or populated < triggers:
        raise LostSamplesError(
            f"{populated} of {triggers} samples came back ({decoded.dropped} dropped, "
            f"{decoded.merged} merged{', buffer overflow' if decoded.overflow else ''})"
        )
    return image


def duration_ns(image: Image, index: int) -> int:
    times = call("PeriodicSampler_CounterData_GetSampleTime", image=image, sample=index)
    return int(times.end - times.start)


class Sums:
    """An image whose samples are sums of other images' samples, raw counter by raw counter."""

    def __init__(self, device: int, schedule: Schedule, count: int) -> None:
        self.image = new_image(device, schedule, count)
        self._count = count
        self._created = False

    def add(self, source: Image, pairs: Iterable[Sequence[int]]) -> None:
        """Add each (sum, sample of `source`)."""
        handle = call("CounterDataCombiner_Create", image=self.image).handle
        try:
            for _ in range(0 if self._created else self._count):
                call("CounterDataCombiner_CreateRange", handle=handle)
            self._created = True
            for into, index in pairs:
                call(
                    "CounterDataCombiner_SumIntoRange",
                    handle=handle,
                    into=into,
                    image=source,
                    sample=index,
                )
        finally:
            call("CounterDataCombiner_Destroy", handle=handle)
