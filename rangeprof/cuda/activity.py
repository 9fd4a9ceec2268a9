"""CUPTI's records of the kernels and copies that have run, with the GPU's own times."""

import ctypes as ct
import struct
from collections import deque
from collections.abc import Iterator
from math import prod
from typing import Any, NamedTuple

from . import cupti

COPY, FILL, SERIAL_KERNEL, KERNEL, PEER_COPY = 1, 2, 3, 10, 22
# The leading fields of CUpti_ActivityKernel10, Memcpy6, Memset4 and MemcpyPtoP4. Later versions of
# them only add fields at the end.
_KERNEL = struct.Struct("<16x2Q16xI6i16xI8xQ")  # start, end, stream, grid, block, correlation, name
_TRANSFER = struct.Struct("<8x3Q8x2I")  # bytes, start, end, stream, correlation
_PEER = struct.Struct("<8x3Q8xI16xI")
_BUFFER_BYTES = 1 << 20
_FORCED = 1


class Record(NamedTuple):
    correlation: int  # of the call that gave it; a graph's launch gives many
    stream: int
    start: int
    end: int
    name: bytes  # a kernel's symbol, or else what kind of transfer it is
    counts: dict[str, int]


def parse(address: int) -> Record | None:
    kind = ct.c_uint32.from_address(address).value
    if kind in (KERNEL, SERIAL_KERNEL):
        fields = _KERNEL.unpack(ct.string_at(address, _KERNEL.size))
        start, end, stream, *sizes, correlation, name = fields
        counts = {"dispatches": 1, "cs_invocations": prod(sizes)}
        return Record(correlation, stream, start, end, ct.string_at(name) if name else b"", counts)
    if kind in (COPY, FILL, PEER_COPY):
        layout = _PEER if kind == PEER_COPY else _TRANSFER
        size, start, end, stream, correlation = layout.unpack(ct.string_at(address, layout.size))
        name = b"memset" if kind == FILL else b"copy"
        return Record(correlation, stream, start, end, name, {"transfer_bytes": size})
    return None


class Activity:
    """It records nothing until `follow` is called."""

    def __init__(self) -> None:
        self._buffers: dict[int, Any] = {}
        self._filled: deque[tuple[int, int]] = deque()
        self._kernels: int | None = None
        size = ct.POINTER(ct.c_size_t)
        self._callbacks = (
            ct.CFUNCTYPE(None, size, size, size)(self._give),
            ct.CFUNCTYPE(None, ct.c_void_p, ct.c_uint32, *[ct.c_size_t] * 3)(self._take),
        )

    def _give(self, buffer: Any, size: Any, most_records: Any) -> None:
        made = ct.create_string_buffer(_BUFFER_BYTES)
        self._buffers[ct.addressof(made)] = made
        buffer[0], size[0], most_records[0] = ct.addressof(made), len(made), 0

    def _take(self, context: int, stream: int, buffer: int, size: int, used: int) -> None:
        self._filled.append((buffer, used))

    def follow(self, *, serial: bool) -> None:
        """Kernels that may overlap are timed by added instructions.

        The sampler would count those, and patched counters would read zero.
        """
        kind = SERIAL_KERNEL if serial else KERNEL
        if self._kernels is None:
            cupti.call("ActivityRegisterCallbacks", *self._callbacks)
            for each in COPY, FILL, PEER_COPY, kind:
                cupti.call("ActivityEnable", each)
        elif self._kernels != kind:
            cupti.call("ActivityDisable", self._kernels)
            cupti.call("ActivityEnable", kind)
        self._kernels = kind

    def records(self) -> Iterator[Record]:
        """Each one once. The device must be idle."""
        if self._kernels is not None:
            cupti.library().cuptiActivityFlushAll(_FORCED)
        following = cupti.library().cuptiActivityGetNextRecord
        while self._filled:
            buffer, used = self._filled.popleft()
            at = ct.c_void_p()
            while used and not following(ct.c_void_p(buffer), ct.c_size_t(used), ct.byref(at)):
                if record := parse(at.value or 0):
                    yield record
            del self._buffers[buffer]

    def stop(self) -> None:
        """CUPTI must hold no buffer when Python ends, or it would call back with it."""
        if self._kernels is not None:
            for each in COPY, FILL, PEER_COPY, self._kernels:
                cupti.library().cuptiActivityDisable(each)
            deque(self.records(), 0)
            self._kernels = None
