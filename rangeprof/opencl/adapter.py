"""Records the kernels and transfers that a program enqueues, and times them by their events."""

import ctypes as ct
from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from math import prod
from typing import Any

from ..engine.commands import Piece
from ..engine.framing import WAIT
from ..engine.recorder import Device, Recorder
from ..model.reasons import Reason, reason
from .identity import describe
from .transfers import TRANSFERS, Transfer

Counts = dict[str, int | Reason]


def _replace_init(kind: Any, init: Callable[..., None]) -> None:
    """nanobind's classes call the `__init__` that they were made with, through a vectorcall slot.

    With the slot cleared, Python makes their instances in the ordinary way. The metaclass's
    tp_vectorcall_offset, the sixth field after the object header, says where the slot is.
    """
    kind.__init__ = init
    if offset := ct.c_ssize_t.from_address(id(type(kind)) + object.__basicsize__ + 40).value:
        ct.c_void_p.from_address(id(kind) + offset).value = None


def _kernel(
    kernel: Any,
    global_work_size: Any,
    local_work_size: Any,
    global_work_offset: Any = None,
    wait_for: Any = None,
    g_times_l: bool = False,
    allow_empty_ndrange: bool = False,
) -> tuple[str, Counts]:
    items = prod(map(int, global_work_size))
    if g_times_l and local_work_size:
        items *= prod(map(int, local_work_size))
    return kernel.function_name, {"dispatches": int(items > 0), "cs_invocations": items}


def _transfer(transfer: Transfer, /, *args: Any, **options: Any) -> tuple[str, Counts]:
    named = dict(zip(transfer.parameters.split(), args, strict=False)) | options
    return transfer.name, {"transfer_bytes": transfer.size(**named)} if transfer.size else {}


class Adapter:
    api, renders = "opencl", False

    def __init__(self, recorder: Recorder, cl: Any) -> None:
        self._recorder, self._cl = recorder, cl
        self._devices: dict[Any, Device] = {}
        self._queues: dict[Any, tuple[Device, str]] = {}  # holding them keeps their names apart
        self._busy: set[Any] = set()
        self._user_events: list[Any] = []
        self._pending: list[tuple[Piece, Any]] = []
        self._hook("enqueue_nd_range_kernel", _kernel)
        for function, transfer in TRANSFERS.items():
            self._hook(function, partial(_transfer, transfer))
        self._hook_classes()

    def _hook(self, function: str, describe_call: Callable[..., tuple[str, Counts]]) -> None:
        real = getattr(self._cl._cl, function, None)
        if real is None:  # a pyopencl built for an older OpenCL
            return

        @wraps(real)
        def enqueue(queue: Any, *args: Any, **options: Any) -> Any:
            if not self._recorder.active:
                return real(queue, *args, **options)
            try:
                device, label = self._queues.get(queue) or self._meet(queue)
                name, counts = describe_call(*args, **options)
            except (TypeError, ValueError, AttributeError):  # pyopencl has its own word for it
                return real(queue, *args, **options)
            if not self._recorder.admits(self, device):
                result = real(queue, *args, **options)
            else:
                piece = Piece((), [], counts, label)
                with self._recorder.command(device, name, [piece]):
                    result = real(queue, *args, **options)
                    self._pending.append((piece, result[1] if type(result) is tuple else result))
                    self._busy.add(queue)
            if name.startswith(("read", "map")):
                self._recorder.end_frame(self, WAIT)
            return result

        for module in self._cl._cl, self._cl:
            if hasattr(module, function):
                setattr(module, function, enqueue)

    def _hook_classes(self) -> None:
        cl = self._cl
        make_queue, finish, make_event = (
            cl.CommandQueue.__init__,
            cl.CommandQueue.finish,
            cl.UserEvent.__init__,
        )
        profiling, listed = cl.command_queue_properties.PROFILING_ENABLE, cl.queue_properties

        def profiled(queue: Any, context: Any, device: Any = None, properties: Any = 0) -> None:
            if isinstance(properties, list | tuple):
                given = dict(zip(properties[::2], properties[1::2], strict=False))
                given[listed.PROPERTIES] = given.get(listed.PROPERTIES, 0) | profiling
                properties = [word for pair in given.items() for word in pair]
            else:
                properties = (properties or 0) | profiling
            make_queue(queue, context, device, properties)

        def finished(queue: Any) -> None:
            finish(queue)
            self._recorder.end_frame(self, WAIT)

        def watched(event: Any, context: Any) -> None:
            make_event(event, context)
            self._user_events += [event] * self._recorder.active

        _replace_init(cl.CommandQueue, profiled)
        _replace_init(cl.UserEvent, watched)
        cl.CommandQueue.finish, self._finish = finished, finish

    def _meet(self, queue: Any) -> tuple[Device, str]:
        if queue.device not in self._devices:
            self._devices[queue.device] = describe(self._cl, queue.device)
        # A handle of our own, which `with CommandQueue(...)` does not close.
        own = self._cl.CommandQueue.from_int_ptr(queue.int_ptr)
        self._queues[own] = self._devices[queue.device], f"queue {len(self._queues) + 1}"
        return self._queues[own]

    def drain(self) -> Reason | None:
        self._user_events = [
            each for each in self._user_events if each.command_execution_status > 0
        ]
        if self._user_events:
            return reason("cannot-wait", "a user event was not set yet")
        while self._busy:
            with suppress(self._cl.Error):  # the program gets to hear of it in its own wait
                self._finish(self._busy.pop())
        return None

    def resolve(self) -> None:
        self.drain()
        info = self._cl.profiling_info
        pending, self._pending = self._pending, []
        for piece, event in pending:
            try:
                stamps = info.START, info.END, info.QUEUED, info.SUBMIT
                piece.stamps[:] = [event.get_profiling_info(each) for each in stamps]
            except self._cl.Error:  # it has not run, or it failed
                self._pending.append((piece, event))

    def detach(self) -> None:
        self._pending, self._user_events, self._queues, self._busy = [], [], {}, set()
