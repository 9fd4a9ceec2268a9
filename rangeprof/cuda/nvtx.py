"""NVTX ranges, which CUPTI passes on once NVTX has loaded it."""

import ctypes as ct

from ..engine.commands import Mark
from ..engine.recorder import Ranges
from .cupti import word

VARIABLE = "NVTX_INJECTION64_PATH"
_MESSAGE_KIND, _MESSAGE = 32, 40  # offsets in nvtxEventAttributes_t
_ASCII, _WIDE, _REGISTERED = 1, 2, 3
_FORMS = {"A": _ASCII, "W": _WIDE}


class Nvtx:
    def __init__(self, ranges: Ranges) -> None:
        self._ranges = ranges
        self._registered: dict[int, str] = {}
        self._pushed: dict[tuple[int, int], list[Mark]] = {}  # by thread and domain
        self._started: dict[int, Mark] = {}

    def _text(self, kind: int, message: int) -> str:
        if kind == _REGISTERED or not message:
            return self._registered.get(message, "range")
        if kind == _WIDE:
            return ct.wstring_at(message)
        return ct.string_at(message).decode(errors="replace") if kind == _ASCII else "range"

    def _name(self, function: str, argument: int) -> str:
        if function.endswith("Ex") and argument:
            kind = ct.c_int.from_address(argument + _MESSAGE_KIND).value
            return self._text(kind, word(argument + _MESSAGE))
        return self._text(_FORMS.get(function[-1], 0), argument)

    def called(self, data: int, thread: int) -> None:
        """`data` is a CUpti_NvtxData: the function's name, its parameters and its result."""
        function, parameters = ct.string_at(word(data)).decode(), word(data + 8)
        domain = 0
        if function.startswith("nvtxDomain") and "Create" not in function:
            domain, parameters = word(parameters), parameters + 8
        if "RangePush" in function:
            mark = self._ranges.push(self._name(function, word(parameters)))
            self._pushed.setdefault((thread, domain), []).append(mark)
        elif "RangePop" in function and self._pushed.get((thread, domain)):
            self._ranges.close(self._pushed[thread, domain].pop())
        elif "RangeStart" in function:
            name = self._name(function, word(parameters))
            self._started[word(word(data + 16))] = self._ranges.push(name)
        elif "RangeEnd" in function and word(parameters) in self._started:
            self._ranges.close(self._started.pop(word(parameters)))
        elif "RegisterString" in function:
            self._registered[word(word(data + 16))] = self._name(function, word(parameters))
