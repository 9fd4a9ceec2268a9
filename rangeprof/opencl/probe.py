"""What can be measured through OpenCL on this machine."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from ..engine.stopwatch import LARGE, timer_faults
from ..model.errors import cannot
from ..model.reasons import reason
from ..nvidia import selftest
from .identity import describe, devices

_UNIT = 1 << 16  # bytes to fill, which takes no compiler
_THREADS = 1 << 14
_KERNEL = "kernel void mark(global char *x) { x[get_global_id(0)] = 1; }"


def probe() -> Iterator[tuple[str, Any]]:
    try:
        import pyopencl as cl
    except ImportError as error:
        raise cannot("no-binding", "pyopencl") from error
    try:
        context = cl.create_some_context(interactive=False)
    except (cl.Error, RuntimeError) as error:
        raise cannot("no-opencl-device", error) from error
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    yield "device", (device := describe(cl, queue.device))
    yield "devices", [describe(cl, each) for each in devices(cl)]
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, _UNIT * LARGE)

    def fill(units: int) -> int:
        event = cl.enqueue_fill_buffer(queue, buffer, bytes(16), 0, _UNIT * units)
        event.wait()
        return int(event.profile.end - event.profile.start)

    @cache
    def kernel() -> Any:
        return cl.Program(context, _KERNEL).build().mark

    def launch() -> None:
        kernel()(queue, (_THREADS,), (64,), buffer).wait()

    yield "timers", timer_faults(fill)
    yield "statistics", [reason("not-in-api")]
    yield "hardware", selftest.hardware(device, launch, _THREADS, "CUDA")
