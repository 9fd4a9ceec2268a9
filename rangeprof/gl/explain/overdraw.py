"""Counting the fragments that a range writes to each pixel.

Its draws go to a target of ours, with a copy of their own depth and stencil. Blending there
multiplies the pixel by a constant, which counts fragments whatever shader made them.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np

from ...model.explanation import Overdraw
from ..replay.binder import Op, execute
from ..snapshot.surfaces import BLIT_STATE
from ..table import enums as GL
from ..table import roles
from . import images, touches, twins
from .edits import Edit, Override, Span, joined
from .pictures import heat
from .survey import Survey, Use

_FACTOR = 63 / 64  # exact in the half floats that a blender may hold its constant in
_TOLERANCE = 0.05


class _Tally:
    """The target that stands in, made when the first draw shows what it has to be like."""

    def __init__(self, survey: Survey, samples: int, owned: ExitStack) -> None:
        self._survey, self._gl, self._owned = survey, survey.player.gl, owned
        self._samples = samples if samples > 1 else 0
        self.plane: images.Plane | None = None
        self.framebuffer = owned.enter_context(self._gl.temporary("framebuffer"))
        self._own = self._mask = 0

    def _attach(self, point: int, internal: int, size: tuple[int, int]) -> None:
        gl, image = self._gl, self._owned.enter_context(self._gl.temporary("renderbuffer"))
        gl.glNamedRenderbufferStorageMultisample(image, self._samples, internal, *size)
        gl.glNamedFramebufferRenderbuffer(self.framebuffer, point, GL.RENDERBUFFER, image)

    def _make(self, planes: list[images.Plane]) -> None:
        gl, size = self._gl, (planes[0].width, planes[0].height)
        self.plane = images.Plane(GL.COLOR_ATTACHMENT0, "", *size, GL.R32F)
        self._attach(GL.COLOR_ATTACHMENT0, GL.R32F, size)
        if planes[-1].is_depth:
            internal = images.sized(planes[-1].format)
            both = internal in (GL.DEPTH24_STENCIL8, GL.DEPTH32F_STENCIL8)
            self._attach(
                GL.DEPTH_STENCIL_ATTACHMENT if both else GL.DEPTH_ATTACHMENT, internal, size
            )
            self._mask = GL.DEPTH_BUFFER_BIT | GL.STENCIL_BUFFER_BIT * both
        with gl.disabled(*BLIT_STATE):
            gl.glColorMask(True, True, True, True)
            gl.glClearNamedFramebufferfv(self.framebuffer, GL.COLOR, 0, np.ones(4, "f4").tobytes())

    def _copy_depth(self, source: int, destination: int) -> None:
        if self.plane and self._mask:
            area = 0, 0, self.plane.width, self.plane.height
            with self._gl.disabled(*BLIT_STATE):
                blit = self._gl.glBlitNamedFramebuffer
                blit(source, destination, *area, *area, self._mask, GL.NEAREST)

    def enter(self) -> None:
        gl = self._gl
        self._own = gl.integer(GL.DRAW_FRAMEBUFFER_BINDING)
        if not self.plane and (
            found := images.planes(gl, self._own, self._survey.player.binder.windows.shape)
        ):
            self._make(found)
        self._copy_depth(self._own, self.framebuffer)
        gl.glBindFramebuffer(GL.DRAW_FRAMEBUFFER, self.framebuffer)

    def leave(self) -> None:
        self._gl.glBindFramebuffer(GL.DRAW_FRAMEBUFFER, self._own)
        self._copy_depth(self.framebuffer, self._own)


def measure(
    survey: Survey, spans: Sequence[Span], passed: Sequence[float | None], side: int
) -> Overdraw | None:
    """Of the target that gets most samples. None unless the map adds up to the samples `passed`."""
    gl, edit = survey.player.gl, Edit(survey, joined(spans))
    totals: Counter[tuple[object, str]] = Counter()
    for event in (event for span in spans for event in range(*survey.events(span))):
        if (work := survey.uses[event].work).role == roles.DRAW:
            totals[work.target] += int(passed[event] or 0)
    if not +totals:
        return None
    ((target, total),) = totals.most_common(1)
    draws = [use for use in edit.draws() if use.work.target == target]
    samples = draws[0].raster.samples
    if plain := {use.programs[0] for use in draws if use.programs and not use.raster.colours}:
        twins.Twins(survey, twins.coloured).stand_in(edit, plain)
    counting: list[Op] = [
        (gl.glEnable, (GL.BLEND,)),
        (gl.glBlendEquation, (GL.FUNC_ADD,)),
        (gl.glBlendFunc, (GL.ZERO, GL.CONSTANT_COLOR)),
        (gl.glBlendColor, (_FACTOR,) * 4),
        (gl.glColorMask, (True,) * 4),
    ]
    with ExitStack() as owned:
        tally = _Tally(survey, samples, owned)

        def chosen(override: Override, use: Use) -> Override | None:
            return override if use.work.target == target else None

        blend, redirect = Override(counting, []), Override([(tally.enter, ())], [(tally.leave, ())])
        edit.override(lambda use: chosen(blend, use), touches.blending)
        edit.override(lambda use: chosen(redirect, use), touches.framebuffer)
        survey.player.reset()
        execute(edit.ops)
        if not tally.plane:
            return None
        with images.resolved(gl, tally.framebuffer, tally.plane) as level:
            texels = level.read() if level else None
    if texels is None or not (texels[..., 0] > 0).all():
        return None
    exact = np.log(texels[..., 0]) / np.log(_FACTOR)
    counts = np.round(exact)
    if not counts.any() or abs(exact.sum(dtype=float) * samples - total) > _TOLERANCE * total:
        return None
    picture = survey.album.add(heat(counts), side, exact=True)
    mean, covered = float(counts[counts > 0].mean(dtype=float)), float((counts > 0).mean())
    return Overdraw(target[1], mean, int(counts.max()), covered, picture)
