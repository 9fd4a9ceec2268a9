"""A session of the device-wide sampler, whose windows are cut by CPU triggers."""

import ctypes as ct
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from .catalogue import Schedule
from .nvperf import buffer, call, record

Image = ct.Array[ct.c_char]
_CPU_TRIGGER = 1
MOST_BUFFER_BYTES = 2 << 30


class LostSamplesError(Exception):
    """The sampler did not hand back one sample for each trigger."""


class BufferFullError(LostSamplesError):
    """The session's record buffer overflowed."""


def _sampler(function: str, device: int, **values: object) -> int:
    params = call(f"GPU_PeriodicSampler_{function}", device=device, **values)
    return getattr(params, "size", 0)


class Images:
    """Counter data images of one schedule. Each use takes the memory of the use before."""

    def __init__(self, device: int, schedule: Schedule) -> None:
        self._device, self._schedule = device, schedule
        self._samples, self._image, self._blank = 0, buffer(0), b""

    def _options(self, samples: int) -> object:
        prefix = self._schedule.prefix
        fields = "p prefix, z size, i samples, i append_mode"
        return record(fields, prefix=prefix, size=len(prefix), samples=samples)

    def size(self, samples: int) -> int:
        return _sampler(
            "CounterDataImage_CalculateSize", self._device, options=self._options(samples)
        )

    def fresh(self, samples: int) -> Image:
        if samples == self._samples:  # copying is several times quicker than initialising
            ct.memmove(self._image, self._blank, len(self._image))
            return self._image
        image, options = buffer(self.size(samples)), self._options(samples)
        held = {"image": image, "size": len(image)}
        _sampler("CounterDataImage_Initialize", self._device, options=options, **held)
        self._samples, self._image, self._blank = samples, image, image.raw
        return image


def first_buffer_size(device: int, samples: int) -> int:
    """Room for the samples, and for the records that a unit writes whenever a counter wraps.

    A pass that packs several counters into one unit can write 140 MB/s of those on an idle H100,
    so this may still prove too small.
    """
    return _sampler("CalculateRecordBufferSize", device, samples=3 * samples) + (16 << 20)


@contextmanager
def session(device: int, size: int) -> Iterator[None]:
    """Hold the GPU's counters, which one process at a time can do, with a record buffer."""
    triggers = (ct.c_uint32 * 1)(_CPU_TRIGGER)
    _sampler("BeginSession_V2", device, ranges=1, triggers=triggers, trigger_count=1, size=size)
    try:
        yield
    finally:
        _sampler("EndSession", device)


@contextmanager
def sampling(device: int, schedule: Schedule, index: int) -> Iterator[Callable[[], object]]:
    """Collect pass `index`. It gives the trigger, which ends one window and starts the next."""
    config = schedule.config
    _sampler("SetConfig", device, config=config, config_size=len(config), index=index)
    _sampler("StartSampling", device)
    try:
        yield lambda: _sampler("CpuTrigger", device)
    finally:
        _sampler("StopSampling", device)


def decode(device: int, image: Image, triggers: int) -> None:
    """Sample n of the image ends at trigger n, so sample 0 holds whatever came before the first."""
    held = {"image": image, "size": len(image)}
    decoded = call("GPU_PeriodicSampler_DecodeCounters", device=device, ranges=1, **held)
    # `completed` stays 0 until all passes are merged.
    populated = call("PeriodicSampler_CounterData_GetInfo", **held).populated
    if decoded.overflow:
        raise BufferFullError("its record buffer overflowed")
    if decoded.dropped or decoded.merged or populated < triggers:
        raise LostSamplesError(
            f"{populated} of {triggers} samples came back: "
            f"{decoded.dropped} dropped, {decoded.merged} merged"
        )


def duration_ns(image: Image, index: int) -> int:
    times = call("PeriodicSampler_CounterData_GetSampleTime", image=image, sample=index)
    return int(times.end - times.start)


class Sums:
    """An image whose samples are sums of other images' samples, raw counter by raw counter."""

    def __init__(self, images: Images, count: int) -> None:
        self.image = images.fresh(count)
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
