"""Records the kernels and transfers that a program enqueues, and times them by their events."""

import ctypes as ct
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from functools import partial, update_wrapper
from itertools import islice
from math import prod
from typing import Any

from ..engine.commands import Piece
from ..engine.framing import WAIT
from ..engine.recorder import Device, Recorder
from ..model.reasons import Reason, reason
from .identity import describe
from .transfers import TRANSFERS, Transfer

_RECENT_QUEUES = 32  # that are drained, in a program that keeps making new ones
Real = Callable[..., Any]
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
        self._queues: OrderedDict[Any, tuple[Any, Device, str]] = OrderedDict()  # by last use
        self._user_events: list[Any] = []
        self._pending: list[tuple[Piece, Any]] = []
        self._mapped_on: dict[int, Any] = {}  # queues, by the id() of the mapping
        calls = {name: partial(_transfer, transfer) for name, transfer in TRANSFERS.items()}
        for function, described in (calls | {"enqueue_nd_range_kernel": _kernel}).items():
            if hasattr(cl._cl, function):  # a pyopencl built for an older OpenCL lacks some
                enqueue = partial(self._enqueue, getattr(cl._cl, function), described)
                for module in cl._cl, cl:
                    if hasattr(module, function):
                        setattr(module, function, update_wrapper(enqueue, enqueue.args[0]))
        self._hook_classes()

    def _enqueue(
        self, real: Real, described: Real, /, queue: Any, *args: Any, **options: Any
    ) -> Any:
        if not self._recorder.active:
            return real(queue, *args, **options)
        try:
            device, label = self._meet(queue)
            name, counts = described(*args, **options)
        except (TypeError, ValueError, AttributeError):  # pyopencl has its own word for it
            return real(queue, *args, **options)
        if not self._recorder.admits(self, device):
            result = real(queue, *args, **options)
        else:
            piece = Piece((), [], counts, label)
            with self._recorder.command(device, name, [piece]):
                result = real(queue, *args, **options)
                self._pending.append((piece, result[1] if type(result) is tuple else result))
        if type(result) is tuple:
            self._mapped_on[id(result[0].base)] = queue
        if name.startswith(("read", "map")):
            self._recorder.end_frame(self, WAIT)
        return result

    def _hook_classes(self) -> None:
        cl = self._cl
        make_queue, make_event = cl.CommandQueue.__init__, cl.UserEvent.__init__
        self._finish, release = cl.CommandQueue.finish, cl.MemoryMap.release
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
            self._finish(queue)
            self._recorder.end_frame(self, WAIT)

        def unmapped(mapping: Any, queue: Any = None, wait_for: Any = None) -> Any:
            queue = queue or self._mapped_on.get(id(mapping))
            real = partial(release, mapping)
            return self._enqueue(real, lambda *_: ("unmap", {}), queue, wait_for)

        def watched(event: Any, context: Any) -> None:
            make_event(event, context)
            self._user_events += [event] * self._recorder.active

        _replace_init(cl.CommandQueue, profiled)
        _replace_init(cl.UserEvent, watched)
        cl.CommandQueue.finish, cl.MemoryMap.release = finished, unmapped

    def _meet(self, queue: Any) -> tuple[Device, str]:
        if queue not in self._queues:
            if queue.device not in self._devices:
                self._devices[queue.device] = describe(self._cl, queue.device)
            # A handle of our own, which `with CommandQueue(...)` does not close.
            own = self._cl.CommandQueue.from_int_ptr(queue.int_ptr)
            self._queues[own] = own, self._devices[queue.device], f"queue {len(self._queues) + 1}"
        own, device, label = self._queues[queue]
        self._queues.move_to_end(own)
        return device, label

    def drain(self) -> Reason | None:
        self._user_events = [
            each for each in self._user_events if each.command_execution_status > 0
        ]
        if self._user_events:
            return reason("cannot-wait", "a user event was not set yet")
        # Any of them may hold commands that were not recorded, such as a C library's.
        for queue in list(islice(reversed(self._queues), _RECENT_QUEUES)):
            with suppress(self._cl.Error):  # the program gets to hear of it in its own wait
                self._finish(queue)
        return None

    def resolve(self) -> None:
        waits, info = not self.drain(), self._cl.profiling_info
        pending, self._pending = self._pending, []
        for piece, event in pending:
            try:
                if waits:
                    event.wait()
                stamps = info.START, info.END, info.QUEUED, info.SUBMIT
                piece.stamps[:] = [event.get_profiling_info(each) for each in stamps]
            except self._cl.Error:  # it has not run, or it failed
                self._pending.append((piece, event))

    def detach(self) -> None:
        self._pending, self._user_events, self._mapped_on = [], [], {}
        self._queues.clear()
