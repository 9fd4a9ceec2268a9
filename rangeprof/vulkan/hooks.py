"""The methods of wgpu with which a program encodes, wrapped. Each gets the real one first."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from ..engine.recorder import Recorder
from .encoding import Encoding, Stretch, Work, caller, target

Real = Callable[..., Any]
INDIRECT = "indirect"  # among a stretch's calls: draws whose vertices only the device knows
_COPIES = (
    "clear_buffer copy_buffer_to_buffer copy_buffer_to_texture copy_texture_to_buffer "
    "copy_texture_to_texture"
)
_INDIRECT_DRAWS = (
    "draw_indirect draw_indexed_indirect _multi_draw_indirect _multi_draw_indexed_indirect "
    "_multi_draw_indirect_count _multi_draw_indexed_indirect_count"
)


class Hooks:
    """State rides on wgpu's own objects, as `_encoding`, `_work`, `_calls` and `_works`."""

    def __init__(self, recorder: Recorder, api: Any) -> None:
        self._recorder = recorder
        self._create = api.GPUDevice.create_command_encoder
        self._finish = api.GPUCommandEncoder.finish
        self._count = api.GPUBindingCommandsMixin._begin_pipeline_statistics_query
        self._stop_counting = api.GPUBindingCommandsMixin._end_pipeline_statistics_query

    def table(self) -> list[tuple[str, str, Real]]:
        """Classes, their methods, and what takes the place of those."""
        passes = "GPURenderPassEncoder GPUComputePassEncoder"
        drawing = "GPURenderPassEncoder GPURenderBundleEncoder"
        return [
            ("GPUCommandEncoder", "begin_render_pass begin_compute_pass", self._begin_pass),
            ("GPUCommandEncoder", _COPIES, self._copy),
            ("GPUCommandEncoder", "push_debug_group", self._push),
            ("GPUCommandEncoder", "pop_debug_group", self._pop),
            ("GPUCommandEncoder", "finish", self._finished),
            (passes, "push_debug_group pop_debug_group", self._group_in_pass),
            (passes, "_begin_pipeline_statistics_query", self._give_way),
            (passes, "end", self._end_pass),
            ("GPUComputePassEncoder", "set_pipeline", self._name_by_pipeline),
            ("GPUComputePassEncoder", "dispatch_workgroups", self._dispatch),
            ("GPUComputePassEncoder", "dispatch_workgroups_indirect", self._dispatch),
            (drawing, "draw draw_indexed", self._draw),
            ("GPURenderPassEncoder", _INDIRECT_DRAWS, self._draw_indirect),
            ("GPURenderBundleEncoder", "draw_indirect draw_indexed_indirect", self._draw_indirect),
            ("GPURenderBundleEncoder", "finish", self._bundled),
            ("GPURenderPassEncoder", "execute_bundles", self._execute),
        ]

    def _open(self, encoder: Any, name: str, is_pass: bool) -> Work:
        encoding: Encoding = encoder._encoding
        first = Stretch((), encoding.context.stamp(encoder))
        ranges, line = self._recorder.ranges.current(), self._recorder.line()
        return Work(name, ranges, tuple(encoding.groups), line, is_pass, [first])

    def _close(self, encoder: Any, work: Work) -> None:
        work.end = encoder._encoding.context.stamp(encoder)
        work.buffer = self._finish(encoder)
        encoder._encoding.works.append(work)
        fresh = self._create(encoder._device, label=encoder.label)
        encoder._internal, fresh._internal = fresh._internal, encoder._internal

    def _copy(self, real: Real, encoder: Any, /, *args: Any, **options: Any) -> None:
        if not hasattr(encoder, "_encoding"):
            return real(encoder, *args, **options)  # type: ignore[no-any-return]
        work = self._open(encoder, real.__name__.replace("_", " "), is_pass=False)
        real(encoder, *args, **options)
        return self._close(encoder, work)

    def _begin_pass(self, real: Real, encoder: Any, /, **options: Any) -> Any:
        if not hasattr(encoder, "_encoding"):
            return real(encoder, **options)
        work = self._open(encoder, options.get("label") or encoder.label, is_pass=True)
        begun = real(encoder, **options)
        if not work.name and "color_attachments" in options:
            work.name = f"{caller()}: {target(options)}"
        begun._work, begun._encoder, begun._groups = work, encoder, []
        self._start_stretch(begun, work.stretches[0])
        return begun

    def _start_stretch(self, begun: Any, stretch: Stretch) -> None:
        begun._calls = stretch.calls
        if (statistics := begun._encoder._encoding.context.statistics) and begun._work.counted:
            stretch.statistics = statistics.take()
            self._count(begun, *stretch.statistics)

    def _end_stretch(self, begun: Any) -> None:
        if begun._work.counted and begun._work.stretches[-1].statistics:
            self._stop_counting(begun)

    def _group_in_pass(self, real: Real, begun: Any, /, *args: Any, **options: Any) -> None:
        real(begun, *args, **options)
        if not hasattr(begun, "_work"):
            return
        if label := [*args, *options.values()]:
            begun._groups.append(self._recorder.ranges.mark(label[0]))
        else:
            del begun._groups[-1:]
        self._end_stretch(begun)
        context = begun._encoder._encoding.context
        start = context.stamp(begun) if context.times_groups else None
        begun._work.stretches.append(Stretch(tuple(begun._groups), start))
        self._start_stretch(begun, begun._work.stretches[-1])

    def _give_way(self, real: Real, begun: Any, /, *args: Any) -> None:
        """One statistics query can be open at a time."""
        if hasattr(begun, "_work"):
            self._end_stretch(begun)
            begun._work.counted = False
        real(begun, *args)

    def _name_by_pipeline(self, real: Real, begun: Any, /, pipeline: Any) -> None:
        real(begun, pipeline)
        if hasattr(begun, "_work") and not begun._work.name:
            begun._work.name = f"{caller()}: {pipeline.label or 'compute'}"

    def _end_pass(self, real: Real, begun: Any, /) -> None:
        if not hasattr(begun, "_work"):
            return real(begun)  # type: ignore[no-any-return]
        self._end_stretch(begun)
        work = vars(begun).pop("_work")
        real(begun)
        work.name = work.name or f"{caller()}: compute"
        return self._close(begun._encoder, work)

    def _push(self, real: Real, encoder: Any, /, group_label: str) -> None:
        """A native group could not span several buffers."""
        if hasattr(encoder, "_encoding"):
            encoder._encoding.groups.append(self._recorder.ranges.mark(group_label))
        else:
            real(encoder, group_label)

    def _pop(self, real: Real, encoder: Any, /) -> None:
        if hasattr(encoder, "_encoding") and encoder._encoding.groups:
            encoder._encoding.groups.pop()
        else:
            real(encoder)

    def _finished(self, real: Real, encoder: Any, /, **options: Any) -> Any:
        encoding = vars(encoder).pop("_encoding", None)
        for label, _ in encoding.groups if encoding else ():
            encoder.push_debug_group(label)  # for wgpu to refuse, as it would have
        buffer = real(encoder, **options)
        buffer._works = encoding.works if encoding else []
        return buffer

    @staticmethod
    def _calls(encoder: Any) -> Counter[str]:
        if not hasattr(encoder, "_calls"):
            encoder._calls = Counter()
        return encoder._calls  # type: ignore[no-any-return]

    def _dispatch(self, real: Real, begun: Any, /, *args: Any, **options: Any) -> None:
        real(begun, *args, **options)
        self._calls(begun)["dispatches"] += 1

    def _draw(self, real: Real, encoder: Any, /, *args: Any, **options: Any) -> None:
        real(encoder, *args, **options)
        count = args[0] if args else options.get("vertex_count", options.get("index_count", 0))
        instances = args[1] if len(args) > 1 else options.get("instance_count", 1)
        calls = self._calls(encoder)
        calls["draws"] += 1
        calls["vertices"] += int(count) * int(instances)

    def _draw_indirect(self, real: Real, encoder: Any, /, *args: Any, **options: Any) -> None:
        real(encoder, *args, **options)
        self._calls(encoder).update(["draws", INDIRECT])

    def _bundled(self, real: Real, encoder: Any, /, **options: Any) -> Any:
        bundle = real(encoder, **options)
        bundle._calls = self._calls(encoder)
        return bundle

    def _execute(self, real: Real, begun: Any, /, bundles: Any) -> None:
        real(begun, bundles)
        for bundle in bundles:
            self._calls(begun).update(self._calls(bundle))
