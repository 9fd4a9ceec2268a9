"""One chip's metrics: their names, units, pass schedule and evaluation. It needs no GPU."""

import ctypes as ct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from .nvperf import NvperfError, buffer, call, record

COUNTER, RATIO, THROUGHPUT = range(3)
_PROPERTIES = ("Counter", "RatioMetric", "ThroughputMetric")
_SAMPLER_ACTIVITY = 2
_REQUEST_SIZE = 12  # to the end of the last field


class _Request(ct.Structure):
    _fields_ = (
        ("index", ct.c_size_t),
        ("kind", ct.c_uint8),
        ("rollup", ct.c_uint8),
        ("submetric", ct.c_uint16),
    )


class _Factor(ct.Structure):
    _fields_ = (("unit", ct.c_uint32), ("exponent", ct.c_int8))


@dataclass(frozen=True)
class Schedule:
    """How to program the chip for some metrics, and the header of the images that hold them."""

    metrics: tuple[str, ...]
    passes: int
    config: "ct.Array[ct.c_char]"
    prefix: "ct.Array[ct.c_char]"


class Catalogue:
    def __init__(self, chip: str) -> None:
        self.chip = chip
        self._chip = chip.encode()
        call("InitializeHost")
        size = call("Device_MetricsEvaluator_CalculateScratchBufferSize", chip=self._chip).size
        self._scratch = buffer(size)
        self._evaluator = call(
            "Device_MetricsEvaluator_Initialize", scratch=self._scratch, size=size, chip=self._chip
        ).evaluator

    def _ask(self, question: str, **values: Any) -> Any:
        return call(f"MetricsEvaluator_{question}", evaluator=self._evaluator, **values)

    @cached_property
    def bases(self) -> dict[str, tuple[int, int]]:
        """Each metric's name without its suffixes, with its kind and index."""
        found = {}
        for kind in (COUNTER, RATIO, THROUGHPUT):
            listing = self._ask("GetMetricNames", kind=kind)
            offsets = (ct.c_size_t * listing.count).from_address(listing.offsets or 0)
            for index, offset in enumerate(offsets):
                found[ct.string_at(listing.names + offset).decode()] = kind, index
        return found

    def description(self, base: str) -> str:
        kind, index = self.bases[base]
        text = self._ask(f"Get{_PROPERTIES[kind]}Properties", index=index).description
        return str((text or b"").decode())

    def _request(self, metric: str) -> _Request:
        request = _Request()
        self._ask(
            "ConvertMetricNameToMetricEvalRequest",
            name=metric.encode(),
            request=request,
            request_size=_REQUEST_SIZE,
        )
        return request

    def _requests(self, metrics: Sequence[str]) -> dict[str, Any]:
        array = (_Request * len(metrics))(*map(self._request, metrics))
        return {
            "requests": array,
            "count": len(array),
            "request_size": _REQUEST_SIZE,
            "stride": ct.sizeof(_Request),
        }

    def has(self, metric: str) -> bool:
        try:
            self._request(metric)
        except NvperfError:
            return False
        return True

    def unit(self, metric: str) -> str:
        """For example "bytes", "percent" or "bytes/second"."""
        request, factors = self._request(metric), (_Factor * 8)()
        count = self._ask(
            "GetMetricDimUnits",
            request=request,
            request_size=_REQUEST_SIZE,
            factors=factors,
            count=len(factors),
            factor_size=5,
        ).count
        names = [(self._ask("DimUnitToString", unit=f.unit), f.exponent) for f in factors[:count]]
        above = "*".join(name.plural.decode() for name, power in names if power > 0)
        return "/".join([above, *(name.singular.decode() for name, power in names if power < 0)])

    def _raw_counters(self, metrics: Sequence[str]) -> list[bytes]:
        requests = self._requests(metrics)
        count = self._ask("GetMetricRawDependencies", **requests).needed_count
        names = (ct.c_char_p * count)()
        self._ask("GetMetricRawDependencies", needed=names, needed_count=count, **requests)
        return list(names)

    def schedule(self, metrics: Iterable[str]) -> Schedule:
        """Pack the metrics' raw counters into passes. Raises NvperfError if they cannot be."""
        metrics = tuple(metrics)
        raw = [
            record("p private, s name, b isolated, b instances", name=n, isolated=1, instances=1)
            for n in self._raw_counters(metrics)
        ]
        array = (type(raw[0]) * len(raw))(*raw) if raw else None
        added = {"requests": array, "count": len(raw)}
        config = call(
            "Device_RawMetricsConfig_Create", activity=_SAMPLER_ACTIVITY, chip=self._chip
        ).handle
        builder = call("CounterDataBuilder_Create", chip=self._chip).handle
        try:
            call("RawMetricsConfig_BeginPassGroup", handle=config)
            call("RawMetricsConfig_AddMetrics", handle=config, **added)
            call("RawMetricsConfig_EndPassGroup", handle=config)
            call("RawMetricsConfig_GenerateConfigImage", handle=config)
            call("CounterDataBuilder_AddMetrics", handle=builder, **added)
            return Schedule(
                metrics,
                call("RawMetricsConfig_GetNumPasses_V2", handle=config).passes,
                _copy_out("RawMetricsConfig_GetConfigImage", config),
                _copy_out("CounterDataBuilder_GetCounterDataPrefix", builder),
            )
        finally:
            call("RawMetricsConfig_Destroy", handle=config)
            call("CounterDataBuilder_Destroy", handle=builder)

    def evaluate(
        self, metrics: Sequence[str], image: "ct.Array[ct.c_char]", samples: Iterable[int]
    ) -> list[list[float]]:
        """Each metric's value in each of the image's samples; NaN where data is missing."""
        source = {"image": image, "image_size": len(image)}
        self._ask("SetDeviceAttributes", **source)
        requests, values = self._requests(metrics), (ct.c_double * len(metrics))()
        rows = []
        for sample in samples:
            self._ask(
                "EvaluateToGpuValues",
                sample=sample,
                isolated=1,
                values=values,
                **requests,
                **source,
            )
            rows.append(list(values))
        return rows


def _copy_out(function: str, handle: int) -> "ct.Array[ct.c_char]":
    data = buffer(call(function, handle=handle).size)
    call(function, handle=handle, allocated=len(data), buffer=data)
    return data


@cache
def catalogue(chip: str) -> Catalogue:
    return Catalogue(chip)
