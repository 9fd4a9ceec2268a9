"""What can be measured through CUDA on this machine."""

import ctypes as ct
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from ..engine.stopwatch import timer_faults
from ..model.errors import cannot
from ..model.reasons import reason
from ..nvidia import selftest
from .activity import Activity
from .cupti import driver
from .identity import describe

_BLOCKS, _BLOCK_SIZE = 1024, 64  # of one unit of work


def _call(function: str, *args: Any) -> None:
    if status := getattr(driver(), function)(*args):
        raise cannot("no-nvidia-driver", f"{function} gives error {status}")


def probe() -> Iterator[tuple[str, Any]]:
    context, module, kernel, count = ct.c_void_p(), ct.c_void_p(), ct.c_void_p(), ct.c_int()
    _call("cuInit", 0)
    _call("cuDeviceGetCount", ct.byref(count))
    yield "device", (device := describe(0))
    yield "devices", list(map(describe, range(count.value)))
    _call("cuDevicePrimaryCtxRetain", ct.byref(context), 0)
    _call("cuCtxSetCurrent", context)
    source = files("rangeprof").joinpath("shaders").joinpath("nothing.ptx").read_bytes()
    _call("cuModuleLoadData", ct.byref(module), source)
    _call("cuModuleGetFunction", ct.byref(kernel), module, b"nothing")

    def launch(units: int = 1) -> None:
        _call("cuLaunchKernel", kernel, _BLOCKS, units, 1, _BLOCK_SIZE, 1, 1, 0, None, None, None)
        _call("cuCtxSynchronize")

    def timed(units: int) -> int:
        launch(units)
        return sum(record.end - record.start for record in activity.records())

    activity = Activity()
    try:
        activity.follow(serial=True)
        faults = timer_faults(timed)
    finally:
        activity.stop()
    yield "timers", faults
    yield "statistics", [reason("not-in-api")]
    yield "hardware", selftest.hardware(device, launch, _BLOCKS * _BLOCK_SIZE, "CUDA")
