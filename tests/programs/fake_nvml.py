"""NVML's answers for a GPU that is not there. As a script, it is rangeprof with that GPU."""

import itertools
import math
import os
import sys
import time
from types import SimpleNamespace as Fields

import pynvml


def _busy():
    return round(50 + 45 * math.sin(3 * time.monotonic()))


def _temperature(handle, sensor, _asked=itertools.count()):  # noqa: B008
    return 35 if next(_asked) < float(os.environ.get("TEMPERATURES", "inf")) else 2**32 - 1


ANSWERS = {
    "nvmlInit": lambda: None,
    "nvmlSystemGetDriverVersion": lambda: "580.1",
    "nvmlDeviceGetCount": lambda: 1,
    "nvmlDeviceGetHandleByIndex": lambda index: "handle",
    "nvmlDeviceGetName": lambda handle: "NVIDIA Fake",
    "nvmlDeviceGetUtilizationRates": lambda handle: Fields(gpu=_busy(), memory=3),
    "nvmlDeviceGetMemoryInfo": lambda handle, version: Fields(used=2 * 10**9, free=10**9),
    "nvmlDeviceGetClockInfo": lambda handle, domain: 1980,
    "nvmlDeviceGetPowerUsage": lambda handle: 70_000 + 2000 * _busy(),
    "nvmlDeviceGetTemperature": _temperature,
    "nvmlDeviceGetCurrentClocksThrottleReasons": lambda handle: 4,
}

if __name__ == "__main__":
    from rangeprof.cli import main

    vars(pynvml).update(ANSWERS)
    sys.exit(main())
