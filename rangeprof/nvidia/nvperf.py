"""A ctypes binding of `libnvperf_host.so`, from NVIDIA's `nvidia-cuda-cupti` wheel.

Every entry point takes one struct that begins with its own size and a null pointer, and returns a
status. The library reads the size to tell which fields a caller knows of.
"""

import ctypes as ct
import importlib.util
from functools import cache
from pathlib import Path
from typing import Any

from ..model.reasons import Reason, reason

_FILE = "libnvperf_host.so"
_STATUSES = {
    10: "no-nvidia-driver",
    14: "unsupported-architecture",
    15: "old-driver",
    17: "no-permission",
    20: "counters-busy",
    24: "vgpu",
    25: "profiling-disabled",
}
_TYPES: dict[str, Any] = {
    "z": ct.c_size_t,
    "p": ct.c_void_p,
    "s": ct.c_char_p,
    "b": ct.c_uint8,
    "i": ct.c_uint32,
    "q": ct.c_uint64,
}
_REQUESTS = "p requests, z count, z request_size, z stride"
_ADD = "p handle, p requests, z count"
_COPY_OUT = "p handle, z allocated, p buffer, z size"
_PROPERTIES = "p evaluator, z index, s description"

# The fields after the common two. Those of Device_*Config/Evaluator, CounterDataCombiner_* and
# GPU_PeriodicSampler_* are exported by the wheel but declared in the Nsight Perf SDK's headers.
_FIELDS = {
    "InitializeHost": "",
    "InitializeTarget": "",
    "EGL_LoadDriver": "",
    "CUDA_LoadDriver": "",
    "GetDeviceCount": "z count",
    "Device_GetNames": "z device, s name, s chip",
    "Device_GetPciBusIds": "p ids, z count",
    "Device_GetMigAttributes": "z device, b partition, i gpu_instance, i compute_instance",
    "Device_MetricsEvaluator_CalculateScratchBufferSize": "s chip, z size",
    "Device_MetricsEvaluator_Initialize": (
        "p scratch, z size, s chip, p image, z image_size, p evaluator"
    ),
    "MetricsEvaluator_GetMetricNames": "p evaluator, b kind, p names, p offsets, z count",
    "MetricsEvaluator_GetCounterProperties": f"{_PROPERTIES}, i unit",
    "MetricsEvaluator_GetRatioMetricProperties": f"{_PROPERTIES}, q unit",
    "MetricsEvaluator_GetThroughputMetricProperties": (
        f"{_PROPERTIES}, i unit, z counter_count, p counters, z part_count, p parts"
    ),
    "MetricsEvaluator_ConvertMetricNameToMetricEvalRequest": (
        "p evaluator, s name, p request, z request_size"
    ),
    "MetricsEvaluator_GetMetricRawDependencies": (
        f"p evaluator, {_REQUESTS}, p needed, z needed_count, p optional, z optional_count"
    ),
    "MetricsEvaluator_GetMetricDimUnits": (
        "p evaluator, p request, z request_size, p factors, z count, z factor_size"
    ),
    "MetricsEvaluator_DimUnitToString": "p evaluator, i unit, s singular, s plural",
    "MetricsEvaluator_SetDeviceAttributes": "p evaluator, p image, z image_size",
    "MetricsEvaluator_EvaluateToGpuValues": (
        f"p evaluator, {_REQUESTS}, p image, z image_size, z sample, b isolated, p values"
    ),
    "Device_RawMetricsConfig_Create": "i activity, s chip, p handle",
    "RawMetricsConfig_BeginPassGroup": "p handle, z most_passes",
    "RawMetricsConfig_AddMetrics": _ADD,
    "RawMetricsConfig_EndPassGroup": "p handle",
    "RawMetricsConfig_GenerateConfigImage": "p handle, b merge",
    "RawMetricsConfig_GetConfigImage": _COPY_OUT,
    "RawMetricsConfig_GetNumPasses_V2": "p handle, z passes",
    "RawMetricsConfig_Destroy": "p handle",
    "CounterDataBuilder_Create": "p handle, s chip",
    "CounterDataBuilder_AddMetrics": _ADD,
    "CounterDataBuilder_GetCounterDataPrefix": _COPY_OUT,
    "CounterDataBuilder_Destroy": "p handle",
    "CounterDataCombiner_Create": "p image, p handle",
    "CounterDataCombiner_CreateRange": "p handle, z count, p descriptions, z sample",
    "CounterDataCombiner_SumIntoRange": "p handle, z into, p image, z sample",
    "CounterDataCombiner_Destroy": "p handle",
    "PeriodicSampler_CounterData_GetInfo": "p image, z size, z total, z populated, z completed",
    "PeriodicSampler_CounterData_GetSampleTime": "p image, z sample, q start, q end",
    "GPU_PeriodicSampler_IsGpuSupported": (
        "z device, b supported, i architecture, i sli, i vgpu, i confidential, i cmp, i wsl"
    ),
    "GPU_PeriodicSampler_CalculateRecordBufferSize": (
        "z device, p config, z config_size, z samples, z size"
    ),
    "GPU_PeriodicSampler_BeginSession_V2": (
        "z device, z ranges, p triggers, z trigger_count, q interval, z size, i append_mode"
    ),
    "GPU_PeriodicSampler_SetConfig": "z device, p config, z config_size, z index",
    "GPU_PeriodicSampler_StartSampling": "z device",
    "GPU_PeriodicSampler_CpuTrigger": "z device",
    "GPU_PeriodicSampler_StopSampling": "z device",
    "GPU_PeriodicSampler_EndSession": "z device",
    "GPU_PeriodicSampler_CounterDataImage_CalculateSize": "z device, p options, z size",
    "GPU_PeriodicSampler_CounterDataImage_Initialize": "z device, p options, p image, z size",
    "GPU_PeriodicSampler_DecodeCounters": (
        "z device, p image, z size, z ranges, z decoded, b overflow, z dropped, z merged"
    ),
}


class NvperfError(Exception):
    """An entry point returned a status other than success."""

    def __init__(self, function: str, status: int) -> None:
        super().__init__(f"NVPW_{function} returned status {status}")
        self.status = status


class LibraryError(Exception):
    """The library is not installed, or is not the one that this binding describes."""


def explain(error: Exception) -> Reason:
    if isinstance(error, LibraryError):
        return reason("no-counter-library", error)
    return reason(_STATUSES.get(getattr(error, "status", 0), "sampler-failed"), error)


def folder() -> Path:
    """Where the wheel's libraries are."""
    spec = importlib.util.find_spec("nvidia")
    for root in (spec and spec.submodule_search_locations) or ():
        if (found := Path(root, "cu13", "lib")).joinpath(_FILE).exists():
            return found
    raise LibraryError("the nvidia-cuda-cupti 13 package is not installed")


@cache
def library() -> ct.CDLL:
    path = folder() / _FILE
    try:
        library = ct.CDLL(str(path))
    except OSError as error:
        raise LibraryError(str(error)) from error
    for name in _FIELDS:
        if not hasattr(library, f"NVPW_{name}"):
            raise LibraryError(f"{path} has no NVPW_{name}")
    return library


@cache
def _layout(fields: str) -> tuple[Any, int]:
    members = [(f[2:], _TYPES[f[0]]) for f in f"z struct_size, {fields}".split(", ") if f]
    struct = type("Params", (ct.Structure,), {"_fields_": members})
    last = getattr(struct, members[-1][0])
    return struct, last.offset + last.size  # without the padding at the tail


def record(fields: str, /, **values: Any) -> Any:
    """A size-prefixed struct. A ctypes object stands for its address; the caller keeps it alive."""
    struct, size = _layout(fields)
    for name, value in values.items():
        if isinstance(value, ct.Array | ct.Structure):
            values[name] = ct.addressof(value)
    return struct(struct_size=size, **values)


def call(function: str, /, **values: Any) -> Any:
    """Call `NVPW_<function>` and return its struct, with the output fields filled in."""
    params = record(f"p private, {_FIELDS[function]}", **values)
    if status := getattr(library(), f"NVPW_{function}")(ct.byref(params)):
        raise NvperfError(function, status)
    return params


def buffer(size: int) -> "ct.Array[ct.c_char]":
    """Zeroed memory. The allocator's alignment meets the 8 bytes that images need."""
    return ct.create_string_buffer(size)
