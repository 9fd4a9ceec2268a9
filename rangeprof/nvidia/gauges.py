"""Reading a device's figures through NVML."""

from collections.abc import Callable
from typing import Any

import pynvml as nvml

from ..model.reasons import Reason, reason
from ..model.sampled import Throttle
from .device import Gpu

_LACKING = nvml.NVML_ERROR_NOT_SUPPORTED, nvml.NVML_ERROR_FUNCTION_NOT_FOUND


def _memory(handle: Any) -> Any:
    """The first version counts what the driver has reserved as used."""
    return nvml.nvmlDeviceGetMemoryInfo(handle, nvml.nvmlMemory_v2)


# How to read each, and the most that it can be: a failing sensor may give all ones.
_READERS: dict[str, tuple[Callable[[Any], float], float]] = {
    "gpu_busy": (lambda h: nvml.nvmlDeviceGetUtilizationRates(h).gpu, 100),
    "gpu_idle": (lambda h: 100 - nvml.nvmlDeviceGetUtilizationRates(h).gpu, 100),
    "memory_busy": (lambda h: nvml.nvmlDeviceGetUtilizationRates(h).memory, 100),
    "memory_used_bytes": (lambda h: _memory(h).used, 2**50),
    "memory_free_bytes": (lambda h: _memory(h).free, 2**50),
    "sm_clock_mhz": (lambda h: nvml.nvmlDeviceGetClockInfo(h, nvml.NVML_CLOCK_SM), 50_000),
    "memory_clock_mhz": (lambda h: nvml.nvmlDeviceGetClockInfo(h, nvml.NVML_CLOCK_MEM), 50_000),
    "power_w": (lambda h: nvml.nvmlDeviceGetPowerUsage(h) / 1000, 20_000),
    "temperature_c": (lambda h: nvml.nvmlDeviceGetTemperature(h, nvml.NVML_TEMPERATURE_GPU), 200),
    "throttle_reasons": (
        lambda h: Throttle(nvml.nvmlDeviceGetCurrentClocksThrottleReasons(h)),
        2**31,
    ),
}


def read(gpu: Gpu, name: str) -> float | Reason:
    reader, most = _READERS[name]
    try:
        value = reader(gpu.handle)
    except nvml.NVMLError as error:
        if error.value in _LACKING:
            return reason("no-gauge", error)
        return reason("bad-sample", f"no sample ({error})")
    return value if 0 <= value <= most else reason("bad-sample", f"{value} for {name}")
