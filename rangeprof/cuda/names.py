"""Names for the rows of kernels and copies."""

import ctypes as ct
import re
from functools import cache

from .cupti import driver, word

_MEMORY_TYPE, _ON_DEVICE = 2, 2  # CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_MEMORYTYPE_DEVICE
_PLACES = {"H": "host", "D": "device", "A": "array"}


def _demangled(symbol: bytes) -> str:
    demangle = ct.CDLL("libstdc++.so.6")["__cxa_demangle"]
    demangle.restype = ct.c_void_p
    if not symbol.startswith(b"_Z") or not (found := demangle(symbol, None, None, None)):
        return symbol.decode(errors="replace")
    try:
        return ct.string_at(found).decode(errors="replace")
    finally:
        ct.CDLL(None).free(ct.c_void_p(found))


@cache
def kernel(symbol: bytes) -> str:
    """With its template arguments, which tell kernels apart, but no namespaces or parameters."""
    name = re.sub(r"\[abi:[^]]*]|\(anonymous namespace\)::|^void ", "", _demangled(symbol))
    depth = 0
    for at in reversed(range(len(name))) if name.endswith(")") else ():
        if not (depth := depth + (name[at] == ")") - (name[at] == "(")):
            name = name[:at]
            break
    name = re.sub(r"^std::enable_if<.*>::type ", "", name)
    return re.sub(r"\b\w+::", "", name).replace(" >", ">")


def _place(pointer: int) -> str:
    """Memory that the driver does not know is the host's."""
    kind, attribute = ct.c_uint(), ct.c_int(_MEMORY_TYPE)
    answers = (ct.c_void_p * 1)(ct.addressof(kind))
    driver().cuPointerGetAttributes(1, ct.byref(attribute), answers, ct.c_uint64(pointer))
    return "device" if kind.value == _ON_DEVICE else "host"


def transfer(function: str, parameters: int) -> str:
    if function.startswith("cuMemset"):
        return "memset"
    if found := re.match(r"cuMemcpy([HDA])to([HDA])", function):
        return f"copy {_PLACES[found[1]]} to {_PLACES[found[2]]}"
    if re.fullmatch(r"cuMemcpy(Async)?(_pt..)?", function):  # the destination, then the source
        return f"copy {_place(word(parameters + 8))} to {_place(word(parameters))}"
    return "copy between devices" if "Peer" in function else "copy"
