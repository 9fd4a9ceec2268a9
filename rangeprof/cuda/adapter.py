"""Records the kernels, copies and graphs that any library gives CUDA's driver."""

import ctypes as ct
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from threading import get_ident
from typing import NamedTuple

from ..engine.commands import Piece
from ..engine.framing import WAIT
from ..engine.recorder import Device, Recorder
from ..model.errors import CannotMeasureError
from ..model.reasons import Reason, reason
from . import cupti, names, nvtx
from .activity import Activity, Record
from .identity import current_ordinal, describe
from .patching import Patching

_COMMANDS = re.compile(r"cu(Launch(Cooperative)?Kernel(Ex)?(_|$)|GraphLaunch|Memcpy|Memset)")
_OTHERS = re.compile(r"cu(Stream(Begin|End)Capture|(Ctx|Stream|Event)Synchronize)")
_CONTEXT_ENDS = 2  # CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING
_Callback = ct.CFUNCTYPE(None, ct.c_void_p, ct.c_int, ct.c_uint32, ct.c_void_p)
Counts = dict[str, int | Reason]


class _RefusedError(Exception):
    """The driver returned an error, so there was no command."""


class _Pending(NamedTuple):
    pieces: list[Piece]
    is_graph: bool
    expected: bool  # to run: one that is captured into a graph does not, nor does an empty copy


class Adapter:
    api, renders = "cuda", False

    def __init__(self, recorder: Recorder, patched: list[str]) -> None:
        """`patched` names the counters to patch kernels for, if this run is for those."""
        self._recorder, self._patched = recorder, patched
        self._activity, self._nvtx = Activity(), nvtx.Nvtx(recorder.ranges)
        self._devices: dict[int, Device] = {}  # by ordinal
        self._contexts: dict[int, int] = {}  # their ordinals
        self._patching: dict[int, Patching | Reason] = {}
        self._pending: dict[int, _Pending] = {}  # by correlation
        self._calls: dict[int, Iterator[None]] = {}  # by thread: the one that it is in
        self._inside: set[int] = set()  # threads whose calls of the driver are our own
        self._captures = 0
        self._callback, self._subscriber = _Callback(self._called), ct.c_void_p()
        cupti.call("Subscribe", ct.byref(self._subscriber), self._callback, None)
        self._functions = cupti.callbacks(cupti.DRIVER_API)
        for number, function in self._functions.items():
            if _COMMANDS.match(function) or _OTHERS.match(function):
                cupti.call("EnableCallback", 1, self._subscriber, cupti.DRIVER_API, number)
        cupti.call("EnableCallback", 1, self._subscriber, cupti.RESOURCE, _CONTEXT_ENDS)
        cupti.call("EnableDomain", 1, self._subscriber, cupti.NVTX)
        os.environ.setdefault(nvtx.VARIABLE, cupti.path())
        ct.pythonapi.Py_IncRef(ct.py_object(self))  # CUPTI holds its callbacks for good

    def _called(self, user: None, domain: int, number: int, data: int) -> None:
        if (thread := get_ident()) in self._inside:
            return
        self._inside.add(thread)
        try:
            if domain == cupti.NVTX:
                self._nvtx.called(data, thread)
            elif domain == cupti.RESOURCE:
                self._contexts.pop(cupti.word(data), None)
                self._patching.pop(cupti.word(data), None)
            else:
                self._driver_called(self._functions[number], cupti.Call.from_address(data), thread)
        except CannotMeasureError as error:
            self._recorder.refuse(error.reason)
            self._recorder.stop()
        finally:
            self._inside.discard(thread)

    def _driver_called(self, function: str, call: cupti.Call, thread: int) -> None:
        if not call.leaving:
            if self._recorder.active and call.context and _COMMANDS.match(function):
                self._calls[thread] = self._command(function, call)
                next(self._calls[thread], None)
            return
        failed = call.result[0]
        if begun := self._calls.pop(thread, None):
            with suppress(_RefusedError, StopIteration):
                begun.throw(_RefusedError()) if failed else next(begun)  # type: ignore[attr-defined]
        if "BeginCapture" in function:
            self._captures += not failed
        elif "EndCapture" in function:
            self._captures = max(0, self._captures - 1)
        elif "Synchronize" in function or ("DtoH" in function and "Async" not in function):
            self._recorder.end_frame(self, WAIT)

    def _command(self, function: str, call: cupti.Call) -> Iterator[None]:
        """It yields while the driver does what was asked."""
        context, correlation, recorder = call.context, call.correlation, self._recorder
        if context not in self._contexts:
            self._contexts[context] = ordinal = current_ordinal()
            self._devices.setdefault(ordinal, describe(ordinal))
        device = self._devices[self._contexts[context]]
        if not recorder.admits(self, device):
            return
        is_graph, is_kernel = "Graph" in function, function.startswith("cuLaunch")
        sampled, patches = recorder.samples(device), bool(self._patched) and is_kernel
        if is_kernel:
            name = names.kernel(call.kernel or b"kernel")
        else:
            name = "graph" if is_graph else names.transfer(function, call.parameters)
        unpatched: Counts = dict.fromkeys(self._patched * is_graph, reason("graph-unpatched"))
        pieces = [Piece((), [], unpatched)]
        expected = (is_kernel or is_graph) and not self._captures
        self._activity.follow(serial=sampled or bool(self._patched))
        if is_kernel and sampled:
            self._load(cupti.word(call.parameters + 8 * ("Ex" in function)))
        with recorder.command(device, name, pieces, alone=patches):
            if patches:
                self._count(context)  # which drops what went before
            yield
            self._pending[correlation] = _Pending(pieces, is_graph, expected)
            if patches:
                pieces[0].counts.update(self._count(context))

    @staticmethod
    def _load(kernel: int) -> None:
        """The driver loads a kernel at its first use, which must not be counted as its launch."""
        occupancy = cupti.driver().cuOccupancyMaxActiveBlocksPerMultiprocessor
        occupancy(ct.byref(ct.c_int()), ct.c_void_p(kernel), 1, ct.c_size_t(0))

    def _count(self, context: int) -> Counts:
        """The patched counters since the last call."""
        why = self.drain()
        try:
            if not why and context not in self._patching:
                self._patching[context] = Patching(self._patched, self._contexts[context], context)
            if isinstance(found := why or self._patching[context], Patching):
                return found.take()
        except CannotMeasureError as error:
            found = self._patching[context] = error.reason
        return dict.fromkeys(self._patched, found)

    def drain(self) -> Reason | None:
        if self._captures:
            return reason("cannot-wait", "a graph was being captured")
        thread = get_ident()
        outermost = thread not in self._inside
        self._inside.add(thread)
        for context in list(self._contexts):
            cupti.driver().cuCtxSynchronize_v2(ct.c_void_p(context))
        if outermost:
            self._inside.discard(thread)
        return None

    def resolve(self) -> None:
        if self.drain():
            return
        found: dict[int, list[Record]] = defaultdict(list)
        for record in self._activity.records():
            found[record.correlation].append(record)
        pending, self._pending = self._pending, {}
        for correlation, (pieces, is_graph, expected) in pending.items():
            if correlation in found or not expected:
                pieces[:] = self._pieces(found[correlation], is_graph, pieces[0].counts)
            else:
                lost = reason("no-record")
                unknown = "dispatches", "cs_invocations", *self._patched
                pieces[0].counts.update(dict.fromkeys(unknown, lost))

    def _pieces(self, records: list[Record], is_graph: bool, patched: Counts) -> list[Piece]:
        """A graph's nodes are rows of their own, in an order that does not depend on timing."""
        pieces = []
        for record in sorted(records, key=lambda each: (each.name, *each.counts.values())):
            groups = (self._recorder.ranges.mark(names.kernel(record.name)),) * is_graph
            counts: Counts = {**record.counts, **patched}
            stamps = [record.start, record.end]
            pieces.append(Piece(groups, stamps, counts, f"stream {record.stream}"))
        return pieces

    def detach(self) -> None:
        cupti.library().cuptiEnableAllDomains(0, self._subscriber)
        self._activity.stop()
