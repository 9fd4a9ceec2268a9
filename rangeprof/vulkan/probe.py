"""What can be measured through wgpu on this machine."""

from collections.abc import Iterator
from importlib import import_module
from importlib.resources import files
from typing import Any

from ..engine.stopwatch import timer_faults
from ..model.errors import cannot
from ..model.reasons import reason
from ..nvidia import selftest
from . import STATISTICS, queries
from .encoding import Context
from .identity import describe

_GROUPS, _GROUP_SIZE = 64, 64  # of one unit of work


def probe() -> Iterator[tuple[str, Any]]:
    try:
        wgpu, extras = map(import_module, ["wgpu", "wgpu.backends.wgpu_native.extras"])
    except ImportError as error:
        raise cannot("no-binding", "wgpu") from error
    extras.set_instance_extras(backends=["Vulkan"])
    try:
        adapter = wgpu.gpu.request_adapter_sync(power_preference="high-performance")
    except RuntimeError as error:
        raise cannot("not-vulkan", "it lists no adapter") from error
    yield "device", (described := describe(adapter.info))
    yield "devices", [describe(each.info) for each in wgpu.gpu.enumerate_adapters_sync()]
    features = set(queries.FEATURES) & adapter.features
    device: Any = adapter.request_device_sync(required_features=sorted(features))
    context = Context(device, described, features, "")
    source = files("rangeprof").joinpath("shaders").joinpath("mark.wgsl").read_text()
    stage = {"module": device.create_shader_module(code=source)}
    pipeline = device.create_compute_pipeline(layout="auto", compute=stage)
    buffer = device.create_buffer(size=4 * _GROUP_SIZE, usage="STORAGE")
    entries = [{"binding": 0, "resource": {"buffer": buffer}}]
    group = device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)

    def dispatch(units: int, counted: queries.Query | None = None) -> list[Any]:
        encoder = device.create_command_encoder()
        start, begun = context.stamp(encoder), encoder.begin_compute_pass()
        begun.set_pipeline(pipeline)
        begun.set_bind_group(0, group)
        if counted:
            extras.begin_pipeline_statistics_query(begun, *counted)
        begun.dispatch_workgroups(_GROUPS, units)
        if counted:
            extras.end_pipeline_statistics_query(begun)
        begun.end()
        stamps = [start, context.stamp(encoder)]
        device.queue.submit([encoder.finish()])
        device._poll_wait()
        return stamps

    def timed(units: int) -> float:
        start, end = dispatch(units)
        stamps = context.nanoseconds([start, end])
        return stamps[end] - stamps[start]

    yield "timers", timer_faults(timed) if context.clock else [context.no_clock]
    faults, threads = [context.no_statistics], _GROUPS * _GROUP_SIZE
    if context.statistics:
        dispatch(1, query := context.statistics.take())
        found = dict(zip(STATISTICS, context.statistics.read([query])[query], strict=True))
        detail = f"cs_invocations is {found['cs_invocations']:,} for {threads:,}"
        faults = [reason("failed-self-check", detail)] * (found["cs_invocations"] != threads)
    yield "statistics", faults
    yield "hardware", selftest.hardware(described, lambda: dispatch(1), threads, "CUDA")
