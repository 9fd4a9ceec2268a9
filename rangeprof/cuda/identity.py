"""Which GPU a CUDA context is on."""

import ctypes as ct
from typing import Any

from .cupti import driver, version


def current_ordinal() -> int:
    driver().cuCtxGetDevice(ct.byref(ordinal := ct.c_int()))
    return ordinal.value


def describe(ordinal: int) -> dict[str, Any]:
    name, uuid = ct.create_string_buffer(256), ct.create_string_buffer(16)
    driver().cuDeviceGetName(name, len(name), ordinal)
    driver().cuDeviceGetUuid_v2(uuid, ordinal)
    return {
        "api": "cuda",
        "renderer": name.value.decode(),
        "vendor": "NVIDIA",
        "version": version(),
        "software": False,
        "uuid": uuid.raw.hex(),
        "index": ordinal,
    }
