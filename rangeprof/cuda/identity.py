"""Which GPU a CUDA context is on."""

import ctypes as ct
from typing import Any

from .cupti import driver


def current_ordinal() -> int:
    driver().cuCtxGetDevice(ct.byref(ordinal := ct.c_int()))
    return ordinal.value


def describe(ordinal: int) -> dict[str, Any]:
    name, uuid, version = ct.create_string_buffer(256), ct.create_string_buffer(16), ct.c_int()
    driver().cuDeviceGetName(name, len(name), ordinal)
    driver().cuDeviceGetUuid_v2(uuid, ordinal)
    driver().cuDriverGetVersion(ct.byref(version))
    return {
        "api": "cuda",
        "renderer": name.value.decode(),
        "vendor": "NVIDIA",
        "version": f"{version.value // 1000}.{version.value % 1000 // 10}",
        "software": False,
        "uuid": uuid.raw.hex(),
        "index": ordinal,
    }
