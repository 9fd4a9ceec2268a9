"""Samples passed and the pipeline statistics."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack

import numpy as np

from ...engine.interfaces import Collected, Job
from ...engine.layout import Layout, Row
from ...model.counters import PORTABLE, Counter
from ...model.errors import CannotMeasureError
from ...model.reasons import Reason, reason
from ..api import Api
from ..shaders import own_program
from ..table import enums as GL
from ..table import roles
from . import queries
from .workload import Frame

TARGETS = {
    "vertices": GL.VERTICES_SUBMITTED,
    "primitives": GL.PRIMITIVES_SUBMITTED,
    "vs_invocations": GL.VERTEX_SHADER_INVOCATIONS,
    "tcs_patches": GL.TESS_CONTROL_SHADER_PATCHES,
    "tes_invocations": GL.TESS_EVALUATION_SHADER_INVOCATIONS,
    "gs_invocations": GL.GEOMETRY_SHADER_INVOCATIONS,
    "gs_primitives": GL.GEOMETRY_SHADER_PRIMITIVES_EMITTED,
    "clipper_in": GL.CLIPPING_INPUT_PRIMITIVES,
    "clipper_out": GL.CLIPPING_OUTPUT_PRIMITIVES,
    "fs_invocations": GL.FRAGMENT_SHADER_INVOCATIONS,
    "cs_invocations": GL.COMPUTE_SHADER_INVOCATIONS,
    "samples_passed": GL.SAMPLES_PASSED,
}
_SIDE = 16
# The least and most that a driver may count for one triangle over a _SIDE² target, and one thread.
_KNOWN = {
    "vertices": (3, 3),
    "primitives": (1, 1),
    "vs_invocations": (3, 4),
    "clipper_in": (1, 1),
    "clipper_out": (1, 8),
    "fs_invocations": (1, 2 * _SIDE**2),
    "cs_invocations": (1, 1),
    "samples_passed": (_SIDE**2, _SIDE**2),
}
_RING = 128  # intervals whose queries are in flight at once


def self_check(gl: Api) -> dict[str, Reason]:
    """The counters that this driver lacks or gets wrong. The context must be new."""
    faults = {
        name: reason("missing-extension", "GL_ARB_pipeline_statistics_query")
        for name, target in TARGETS.items()
        if gl.maybe(1, "glGetQueryiv", target, GL.QUERY_COUNTER_BITS) in (None, [0])
    }
    names = [name for name in _KNOWN if name not in faults]
    made = queries.generate(gl, len(names))
    with ExitStack() as stack:
        image, framebuffer, vertices = (
            stack.enter_context(gl.temporary(kind))
            for kind in ("renderbuffer", "framebuffer", "vertex_array")
        )
        gl.glNamedRenderbufferStorage(image, GL.RGBA8, _SIDE, _SIDE)
        gl.glNamedFramebufferRenderbuffer(framebuffer, GL.COLOR_ATTACHMENT0, GL.RENDERBUFFER, image)
        gl.glBindFramebuffer(GL.DRAW_FRAMEBUFFER, framebuffer)
        gl.glBindVertexArray(vertices)
        gl.glViewport(0, 0, _SIDE, _SIDE)
        for name, query in zip(names, made, strict=True):
            gl.glBeginQuery(TARGETS[name], query)
        gl.glUseProgram(own_program(gl, "fullscreen.vert", "solid.frag"))
        gl.glDrawArrays(GL.TRIANGLES, 0, 3)
        try:
            gl.glUseProgram(own_program(gl, "filler.comp"))
            gl.glDispatchCompute(1, 1, 1)
        except CannotMeasureError as error:
            faults["cs_invocations"] = error.reason
        gl.glUseProgram(0)
        for name in names:
            gl.glEndQuery(TARGETS[name])
    try:
        for name, found in zip(names, queries.results(gl, made), strict=True):
            least, most = _KNOWN[name]
            if not least <= found <= most:
                expected = f"{least}" if least == most else f"{least} to {most}"
                faults.setdefault(name, reason("failed-self-check", f"{found} for {expected}"))
    except CannotMeasureError as error:
        faults = dict.fromkeys(TARGETS, error.reason) | faults
    return faults


def _countable(frame: Frame) -> Frame:
    """The frame, cut after each piece of work if its counts would otherwise come out short.

    In a window without depth, llvmpipe takes a short cut that counts nothing for any batch of
    draws that it flushes without a query's beginning or end in it.
    """
    window, work = frame.player.capture.window, frame.player.outline.work
    if frame.filler or not window or window["depth"]:
        return frame
    pieces = Row((), "frame", [(0, each.end) for each in work if each.role == roles.DRAW])
    layout = Layout([*frame.layout.rows, pieces], [each.start for each in work])
    return Frame(frame.player, layout, None, frame.trail)


class Statistics:
    """Queries of one target cannot nest, so each interval has its own. Counts add up exactly."""

    def __init__(self, frame: Frame, faults: dict[str, Reason]) -> None:
        self._frame, self._faults = frame, faults

    def probe(self, name: str) -> Counter | Reason:
        return self._faults.get(name) or PORTABLE[name]

    def plan(self, counters: Sequence[str], repeat: int | None) -> list[Job]:
        return [Job("statistics", tuple(counters), passes=1, repeats=1)]

    def collect(self, job: Job, tick: Callable[[], object]) -> Collected:
        frame, targets = _countable(self._frame), [TARGETS[name] for name in job.counters]
        gl, layout = frame.player.gl, frame.layout
        pool = queries.generate(gl, _RING * len(targets))
        busy, values = [*layout.busy, False], list[int]()
        used = 0

        def unanswered(index: int) -> None:
            interval = np.flatnonzero(busy)[(len(values) + index) // len(targets)]
            frame.trail.at(*layout.boundaries[interval : interval + 2])

        def at_boundary(boundary: int) -> None:
            nonlocal used
            if boundary and busy[boundary - 1]:
                for target in targets:
                    gl.glEndQuery(target)
            if used == len(pool) or boundary == len(layout.busy):
                values.extend(queries.results(gl, pool[:used], unanswered))
                frame.trail.finished()
                used = 0
            if busy[boundary]:
                for target in targets:
                    gl.glBeginQuery(target, pool[used])
                    used += 1

        frame.player.reset()
        frame.run(at_boundary)
        tick()
        counts = np.zeros((len(layout.busy), len(targets)))
        counts[layout.busy] = np.reshape(values, (-1, len(targets)))
        totals = (layout.total(c)[: len(self._frame.layout.rows), None] for c in counts.T)
        return Collected(dict(zip(job.counters, totals, strict=True)))
