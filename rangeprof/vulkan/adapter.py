"""Records the passes and copies that a program submits through wgpu."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partialmethod
from threading import get_ident
from typing import Any

from ..engine.commands import Piece
from ..engine.framing import PRESENT, WAIT
from ..engine.recorder import Device, Recorder
from ..model.counters import TIME
from ..model.errors import cannot
from ..model.reasons import Reason, reason
from . import STATISTICS, queries
from .encoding import Context, Encoding, Work
from .hooks import INDIRECT, Hooks, Real
from .identity import describe

_MAP_READ, _COPY_DST, _STORAGE = 0x1, 0x8, 0x80


class Adapter:
    api, renders = "vulkan", True

    def __init__(self, recorder: Recorder, api: Any) -> None:
        """`api` is the module of wgpu's native backend."""
        self._recorder, self._api = recorder, api
        self._devices: dict[str, Device] = {}
        self._pending: dict[Context, list[tuple[Work, list[Piece]]]] = {}
        self._contexts = 0
        self._own_thread = 0  # while that one is making calls of ours
        self._passed = False  # since the last wait
        try:
            table = [
                *Hooks(recorder, api).table(),
                ("GPUAdapter", "_request_device_async", self._request_device),
                ("GPUDevice", "create_command_encoder", self._create_encoder),
                ("GPUDevice", "_create_buffer", self._create_buffer),
                ("GPUDevice", "destroy", self._destroy),
                ("GPUQueue", "submit", self._submitted),
                ("GPUQueue", "on_submitted_work_done_async", self._wait),
                ("GPUBuffer", "map_async", self._map),
                ("GPUCanvasContext", "_configure_screen", self._show),
                ("GPUCanvasContext", "_present_screen", self._present),
            ]
            found = [
                (getattr(api, kind), method, getattr(getattr(api, kind), method), hook)
                for kinds, methods, hook in table
                for kind in kinds.split()
                for method in methods.split()
            ]
        except AttributeError as error:
            raise cannot("binding-version", error) from error
        for kind, method, real, hook in found:
            setattr(kind, method, partialmethod(_through, hook, real))

    @contextmanager
    def _unseen(self) -> Iterator[None]:
        self._own_thread = get_ident()
        try:
            yield
        finally:
            self._own_thread = 0

    def _request_device(
        self, real: Real, adapter: Any, label: str, features: Any, *rest: Any
    ) -> Any:
        """The queries need features that the program did not ask for, and does not get to see."""
        if adapter.info["backend_type"] != "Vulkan":
            self._recorder.refuse(reason("not-vulkan", adapter.summary))
            return real(adapter, label, features, *rest)
        offered = set(queries.FEATURES) & adapter.features
        asked = {each.replace("_", "-") for each in features}
        promise = real(adapter, label, [*features, *offered], *rest)
        make = promise._handler

        def handler(native: Any) -> Any:
            device = make(native)
            device._features = device.features - (offered - asked)
            described = self._devices.setdefault(adapter.summary, describe(adapter.info))
            self._contexts += 1
            device._context = Context(device, described, offered, f"queue {self._contexts}")
            return device

        promise._handler = handler
        return promise

    def _create_encoder(self, real: Real, device: Any, /, **options: Any) -> Any:
        encoder = real(device, **options)
        seen = self._recorder.active and self._own_thread != get_ident()
        if seen and hasattr(device, "_context"):
            encoder._encoding = Encoding(device._context)
        return encoder

    def _create_buffer(
        self, real: Real, device: Any, /, label: str, size: int, usage: Any, mapped: bool
    ) -> Any:
        """wgpu zeroes storage at its first use, and the counters would take that for the pass."""
        if isinstance(usage, str):
            usage = self._api.str_flag_to_int(self._api.flags.BufferUsage, usage)
        if mapped or not usage & _STORAGE or not self._recorder.active or size % 4 or not size:
            return real(device, label, size, usage, mapped)
        buffer = real(device, label, size, usage | _COPY_DST, mapped)
        buffer._usage = usage
        with self._unseen():
            (encoder := device.create_command_encoder()).clear_buffer(buffer)
            device.queue.submit([encoder.finish()])
        return buffer

    def _submitted(self, real: Real, queue: Any, /, command_buffers: Any) -> None:
        """One submission, as the program asked, unless each pass has to run alone."""
        buffers, recorded = [], []
        for buffer in command_buffers:
            for work in vars(buffer).pop("_works", ()):
                context: Context = queue._device._context
                buffers.append(work.buffer)
                work.buffer = None
                self._passed |= work.is_pass
                if not self._recorder.admits(self, context.described):
                    continue
                alone = self._recorder.samples(context.described)
                if alone:  # with it go the writes that the queue has put off
                    real(queue, buffers[:-1])
                self._pending.setdefault(context, [])
                pieces = _pieces(work, context)
                within = *(work.ranges or self._recorder.ranges.current()), *work.groups
                with self._recorder.command(
                    context.described, work.name, pieces, within, work.line
                ):
                    if alone:
                        real(queue, buffers[-1:])
                        buffers.clear()
                recorded.append((work, pieces))
            buffers.append(buffer)
        real(queue, buffers)
        if recorded and self._recorder.active:  # only now may their queries be read
            self._pending[context] += recorded

    def _wait(self, real: Real, /, *args: Any, **options: Any) -> Any:
        if self._passed and self._own_thread != get_ident():
            self._passed = False
            self._recorder.end_frame(self, WAIT)
        return real(*args, **options)

    def _map(self, real: Real, buffer: Any, /, mode: Any, *args: Any, **options: Any) -> Any:
        if "READ" in mode if isinstance(mode, str) else mode & _MAP_READ:
            return self._wait(real, buffer, mode, *args, **options)
        return real(buffer, mode, *args, **options)

    def _show(self, real: Real, /, *args: Any, **options: Any) -> Any:
        self._recorder.expect_presents()
        return real(*args, **options)

    def _present(self, real: Real, canvas: Any, /) -> None:
        real(canvas)
        self._recorder.end_frame(self, PRESENT)

    def _destroy(self, real: Real, device: Any, /) -> None:
        self.resolve()
        self._pending.pop(getattr(device, "_context", None), None)  # type: ignore[arg-type]
        real(device)

    def drain(self) -> Reason | None:
        for context in self._pending:
            context.device._poll_wait()
        return None

    def resolve(self) -> None:
        for context, pending in self._pending.items():
            with self._unseen(), suppress(self._api.classes.GPUError, RuntimeError):  # it was lost
                _fill(context, pending)
            pending.clear()

    def detach(self) -> None:
        self._pending.clear()


def _through(wrapped: Any, hook: Real, real: Real, /, *args: Any, **options: Any) -> Any:
    return hook(real, wrapped, *args, **options)


def _pieces(work: Work, context: Context) -> list[Piece]:
    pieces = []
    for stretch in work.stretches:
        counts: dict[str, int | Reason] = dict(stretch.calls)
        if counts.pop(INDIRECT, 0):
            counts["vertices"] = reason("indirect-draw")
        if work.is_pass:  # until the query has been read
            why = reason("no-record") if work.counted else reason("query-in-use")
            counts |= dict.fromkeys(
                STATISTICS, why if context.statistics else context.no_statistics
            )
        if context.clock is None:
            counts[TIME] = context.no_clock
        pieces.append(Piece(stretch.groups, [], counts, context.queue))
    return pieces


def _fill(context: Context, pending: list[tuple[Work, list[Piece]]]) -> None:
    works = [work for work, _ in pending]
    if context.clock:
        edges = [[*(each.start for each in work.stretches), work.end] for work in works]
        times = context.nanoseconds(query for each in edges for query in each if query)
        for each, (_, pieces) in zip(edges, pending, strict=True):
            stamps = [times[query] for query in each if query]
            for index in range(len(stamps) - 1):  # the first piece alone, if groups are not timed
                pieces[index].stamps[:] = stamps[index : index + 2]
    if context.statistics:
        counted = [
            (stretch.statistics, piece)
            for work, pieces in pending
            for stretch, piece in zip(work.stretches, pieces, strict=True)
            if stretch.statistics and work.counted
        ]
        found = context.statistics.read(query for query, _ in counted)
        for query, piece in counted:
            piece.counts.update(zip(STATISTICS, found[query], strict=True))
