"""A ctypes binding of CUPTI, from NVIDIA's `nvidia-cuda-cupti` wheel, and of CUDA's driver."""

import ctypes as ct
from functools import cache
from typing import Any

from ..model.errors import CannotMeasureError, cannot
from ..nvidia import nvperf

DRIVER_API, RESOURCE, NVTX = 1, 3, 5  # domains of callbacks
_NO_PERMISSION = 35, 40


class Call(ct.Structure):
    """CUpti_CallbackData."""

    _fields_ = (
        ("leaving", ct.c_int),
        ("function", ct.c_char_p),
        ("parameters", ct.c_void_p),
        ("result", ct.POINTER(ct.c_int)),
        ("kernel", ct.c_char_p),  # valid for a launch only
        ("context", ct.c_void_p),
        ("context_id", ct.c_uint32),
        ("correlation_data", ct.c_void_p),
        ("correlation", ct.c_uint32),
    )


def word(address: int) -> int:
    return ct.c_uint64.from_address(address).value


@cache
def driver() -> ct.CDLL:
    try:
        return ct.CDLL("libcuda.so.1")
    except OSError as error:
        raise cannot("no-nvidia-driver", error) from error


def path() -> str:
    try:
        return str(nvperf.folder() / "libcupti.so.13")
    except nvperf.LibraryError as error:
        raise CannotMeasureError(nvperf.explain(error)) from error


def version() -> str:
    """Of CUDA, as the driver has it."""
    driver().cuDriverGetVersion(ct.byref(number := ct.c_int()))
    return f"{number.value // 1000}.{number.value % 1000 // 10}"


@cache
def library() -> ct.CDLL:
    if float(version()) < 13:
        raise cannot("old-driver", f"it has CUDA {version()}")
    try:
        return ct.CDLL(path())
    except OSError as error:
        raise cannot("no-counter-library", error) from error


def call(function: str, *args: Any) -> None:
    if status := getattr(library(), f"cupti{function}")(*args):
        library().cuptiGetResultString(status, ct.byref(text := ct.c_char_p()))
        code = "no-permission" if status in _NO_PERMISSION else "cupti-failed"
        raise cannot(code, f"cupti{function}: {(text.value or b'').decode() or status}")


def ask(function: str, fields: str = "", /, **values: Any) -> Any:
    """Call a function that takes one size-prefixed struct, and return the struct."""
    size = values.pop("struct_size", None)
    parameters = nvperf.record(f"p private, {fields}", **values)
    parameters.struct_size = size or parameters.struct_size
    call(function, ct.byref(parameters))
    return parameters


def callbacks(domain: int) -> dict[int, str]:
    """The functions of a domain by their numbers, which are below 2,048 and have gaps."""
    name, found = ct.c_char_p(), {}
    for number in range(1, 2048):
        if not library().cuptiGetCallbackName(domain, number, ct.byref(name)) and name.value:
            found[number] = name.value.decode()
    return found
