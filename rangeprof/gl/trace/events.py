"""The calls in an apitrace file (versions 4 to 6 of its FORMAT.markdown).

`apitrace pickle` would give them too, but without their threads and with their text mangled.
"""

import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

from .stream import TraceError

_VERSIONS = range(4, 7)
_MOST_BYTES = 4 << 30  # in one call
_MOST_ARGUMENTS, _MOST_DEPTH = 256, 16
_FLOAT, _DOUBLE = struct.Struct("<f").unpack_from, struct.Struct("<d").unpack_from


class Address(int):
    """A pointer of the traced process, whose memory the trace does not hold."""


class Traced(NamedTuple):
    name: str
    args: list[Any]
    result: Any
    thread: int


class _Short(IndexError):
    """The data ends within an event. Its argument is how long it would have to be."""


class Parser:
    """A signature is spelt out where its number first appears, so an event that runs past the data
    at hand forgets those that it has met, and is read again."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._data, self._at = chunks, b"", 0
        self.cut_short = False  # it has ended within an event
        self._signatures: dict[tuple[int, int], Any] = {}  # by kind and number

    def _uint(self) -> int:
        data, at = self._data, self._at
        value, shift = data[at], 7
        if value > 127:
            value -= 128
            while (byte := data[(at := at + 1)]) > 127:
                value |= (byte - 128) << shift
                if (shift := shift + 7) > 63:
                    raise TraceError("is damaged: a number has no end")
            value |= byte << shift
        self._at = at + 1
        return value

    def _bytes(self, size: int) -> bytes:
        start, self._at = self._at, self._at + size
        if self._at > len(self._data):
            raise _Short(self._at)
        return self._data[start : self._at]

    def _string(self) -> bytes:
        return self._bytes(self._uint())

    def _is_new(self, kind: int) -> bool:
        known, key = len(self._signatures), (kind, self._uint())
        self._signatures.setdefault(key, None)
        return len(self._signatures) > known

    def _value(self, depth: int = 0) -> Any:
        kind = self._data[self._at]
        self._at += 1
        if kind == 4:
            return self._uint()
        if kind == 5:
            return _FLOAT(self._bytes(4))[0]
        if depth > _MOST_DEPTH:
            raise TraceError("is damaged: values nest too deep")
        if kind == 9:  # an enum, after all its type's names
            for _ in range(self._uint()) if self._is_new(kind) else ():
                self._string(), self._value(depth + 1)
            return self._value(depth + 1)
        return self._rare_value(kind, depth + 1)

    def _rare_value(self, kind: int, depth: int) -> Any:
        match kind:
            case 0 | 1 | 2:
                return (None, 0, 1)[kind]
            case 3:
                return -self._uint()
            case 6:
                return _DOUBLE(self._bytes(8))[0]
            case 7 | 8:
                return self._string()
            case 10:  # a bit mask
                for _ in range(self._uint()) if self._is_new(kind) else ():
                    self._string(), self._uint()
                return self._uint()
            case 11:
                return [self._value(depth) for _ in range(self._uint())]
            case 12:
                return [self._value(depth) for _ in range(self._signature(kind)[1])]
            case 13:
                return Address(self._uint())
            case 14:  # for people, and then for machines
                return (self._value(depth), self._value(depth))[1]
            case 15:
                return [self._uint() for _ in range(self._uint())]
        raise TraceError(f"is damaged: no value has type {kind}")

    def _signature(self, kind: int) -> tuple[str, int]:
        """The name of a function or structure, and how many parts it has."""
        key = kind, self._uint()
        if key not in self._signatures:
            name, count = self._string().decode("latin-1"), self._uint()
            if count > _MOST_ARGUMENTS:
                raise TraceError("is damaged: a call has too many arguments")
            for _ in range(count):
                self._string()
            self._signatures[key] = name, count
        return self._signatures[key]  # type: ignore[no-any-return]

    def _details(self, args: list[Any]) -> Any:
        result = None
        while detail := self._uint():
            if detail == 1:
                if (index := self._uint()) >= len(args):
                    raise TraceError("is damaged: a call has an argument too many")
                args[index] = self._value()
            elif detail == 2:
                result = self._value()
            elif detail == 4:
                self._backtrace()
            elif detail in (3, 5):  # a thread, or flags
                self._uint()
            else:
                raise TraceError(f"is damaged: no part of a call has type {detail}")
        return result

    def _backtrace(self) -> None:
        for _ in range(self._uint()):
            for part in iter(self._uint, 0) if self._is_new(-2) else ():
                self._string() if part <= 3 else self._uint()

    def _header(self) -> None:
        version = self._uint()
        if version not in _VERSIONS:
            raise TraceError(f"has version {version}, and rangeprof reads versions 4 to 6")
        if version >= 6:
            self._uint()  # the version of its meaning, and then properties
            while self._string():
                self._string()

    def _refill(self, start: int, end: int) -> bool:
        """Keep the data from `start`, and add to it up to `end`. False at the file's end."""
        if end - start > _MOST_BYTES:
            raise TraceError(f"has a call of more than {_MOST_BYTES >> 30} GiB, or is damaged")
        parts = [self._data[start:]]
        had = size = len(parts[0])
        while size < max(end - start, 2 * had, 1) and (chunk := next(self._chunks, None)):
            parts.append(chunk)
            size += len(chunk)
        self._data, self._at = b"".join(parts), 0
        return size > had

    def __iter__(self) -> Iterator[Traced]:
        """Each call as it returns. One that never did, in a program that died, is left out."""
        entered: dict[int, tuple[str, list[Any], int]] = {}
        count = -1  # of calls entered; the header comes first
        while True:
            start, known, done = self._at, len(self._signatures), None
            try:
                if count < 0:
                    self._header()
                elif (event := self._uint()) == 0:
                    thread, (name, size) = self._uint(), self._signature(-1)
                    self._details(args := [None] * size)
                    entered[count] = name, args, thread
                elif event == 1 and (number := self._uint()) in entered:
                    name, args, thread = entered[number]
                    done = Traced(name, args, self._details(args), thread)
                    del entered[number]
                else:
                    raise TraceError("is damaged: an event makes no sense")
            except IndexError as error:
                while len(self._signatures) > known:
                    self._signatures.popitem()
                if not self._refill(start, error.args[0] if isinstance(error, _Short) else start):
                    if count < 0:
                        raise TraceError("is empty") from None
                    self.cut_short = bool(self._data)
                    return
                continue
            if done:
                yield done
            else:
                count += 1
