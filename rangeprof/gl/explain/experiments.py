"""Each way of changing the draws of a range."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from ...model import evidence as names
from ..replay.binder import Op
from ..replay.pace import Filler
from ..rpcap import unpacked
from ..snapshot.textures import MULTISAMPLE
from ..snapshot.transfer import dimensions, plain
from ..table import enums as GL
from ..table.commands import Call, command
from ..table.names import pack
from . import images, touches, twins
from .bindings import Sampled
from .edits import NOTHING, Edit, Override, Span, joined
from .survey import Survey, Use
from .watch import Watch

_FEW_VERTICES, _LARGEST_PATCH = 6, 32
_MOST_APART = 4


def _few(call: Call) -> Call:
    """The draw with only its first vertices."""
    if call[0] in ("glBegin", "glCallList", "glCallLists") or "EvalMesh" in call[0]:
        return "glRectf", 0.0, 0.0, 0.0, 0.0
    args = command(call[0]).named(call[1:])
    most = _LARGEST_PATCH if args.get("mode") == GL.PATCHES else _FEW_VERTICES
    if "indirect" in args:
        return "glDrawArrays", args["mode"], 0, most
    if isinstance(args.get("count"), int):
        args["count"] = min(args["count"], most)
    elif args.get("drawcount"):
        first = int.from_bytes(unpacked(args["count"])[:4], "little")
        args |= {"count": pack(min(first, most)), "drawcount": 1}
    if "instancecount" in args:
        args["instancecount"] = min(args["instancecount"], 1)
    return call[0], *args.values()


class Experiments:
    def __init__(self, survey: Survey, filler: Filler | None) -> None:
        self._survey, self._filler = survey, filler
        self._gl, self._binder = survey.player.gl, survey.player.binder
        self._trivial = twins.Twins(survey, twins.trivial)
        self._doubled = twins.Twins(survey, twins.doubled)
        self._tiny = cache(self._make_tiny)
        # Each says whether it applies.
        self.changes: dict[str, Callable[[Edit], bool]] = {
            names.UNCHANGED: lambda edit: True,
            names.SCISSOR: self._scissor,
            names.TRIVIAL: self._trivial_shader,
            names.TINY: self._tiny_textures,
            names.DOUBLED: self._doubled_fetches,
            names.OPAQUE: self._no_blending,
            names.UNWRITTEN: self._no_colour,
            names.FEW: self._few_vertices,
            names.NO_DRAWS: self._no_draws,
        }

    def _ops(self, *calls: Call) -> list[Op]:
        return list(map(self._binder.bind, calls))

    def _scissor(self, edit: Edit) -> bool:
        enter = self._ops(("glEnable", GL.SCISSOR_TEST), ("glScissor", 0, 0, 1, 1))

        @cache
        def override(on: int, *box: int) -> Override:
            switch = "glEnable" if on else "glDisable", GL.SCISSOR_TEST
            return Override(enter, self._ops(switch, ("glScissor", *box)))

        return edit.override(lambda use: override(*use.raster.scissor), touches.scissor)

    def _no_blending(self, edit: Edit) -> bool:
        @cache
        def override(*indices: int) -> Override | None:
            back = self._ops(*(("glEnablei", GL.BLEND, index) for index in indices))
            return Override(self._ops(("glDisable", GL.BLEND)), back) if indices else None

        return edit.override(lambda use: override(*use.raster.blending), touches.blending)

    def _shaded(self, edit: Edit, others: twins.Twins, draws: list[Use]) -> bool:
        serials = {use.programs[0] if use.programs else 0 for use in draws}
        return not any(use.in_pipeline for use in draws) and others.stand_in(edit, serials)

    def _trivial_shader(self, edit: Edit) -> bool:
        return self._shaded(edit, self._trivial, list(edit.draws()))

    def _no_colour(self, edit: Edit) -> bool:
        @cache
        def override(*masks: tuple[int, ...]) -> Override:
            back = self._ops(*(("glColorMaski", i, *mask) for i, mask in enumerate(masks)))
            return Override(self._ops(("glColorMask", 0, 0, 0, 0)), back)

        return self._trivial_shader(edit) and edit.override(
            lambda use: override(*use.raster.masks) if use.raster.colours else None,
            touches.blending,
        )

    def _doubled_fetches(self, edit: Edit) -> bool:
        return self._shaded(edit, self._doubled, [use for use in edit.draws() if use.textures])

    def _make_tiny(self, target: int, name: int) -> int:
        """The cheapest one that the same sampler can read, in the colour of this one's middle."""
        gl, own = self._gl, self._binder.cell("texture", name).value
        level = images.Level(gl, own, 0)
        layout, kind, code = level.transfer
        whole = {GL.INT: GL.RGBA32I, GL.UNSIGNED_INT: GL.RGBA32UI}
        internal = GL.DEPTH_COMPONENT32F if level.bits["DEPTH"] else whole.get(kind, GL.RGBA8)
        size = (2, 2, 6 if target == GL.TEXTURE_CUBE_MAP_ARRAY else 2)[: dimensions(target)]
        tiny: int = gl.one("glCreateTextures", target, 1)
        getattr(gl, f"glTextureStorage{len(size)}D")(tiny, 1, internal, *size)
        for pname in GL.TEXTURE_MIN_FILTER, GL.TEXTURE_MAG_FILTER:
            gl.glTextureParameteri(tiny, pname, GL.NEAREST)
        for pname in GL.TEXTURE_COMPARE_MODE, GL.TEXTURE_COMPARE_FUNC:
            gl.glTextureParameteri(tiny, pname, gl.one("glGetTextureParameteriv", own, pname))
        texel = np.full(4, 128 if code == "u1" else 1, code)
        middle = level.size[0] // 2, level.size[1] // 2, 0, 1, 1, 1
        with plain(gl, "PACK"):
            gl.glGetTextureSubImage(own, 0, *middle, layout, kind, texel.nbytes, texel.ctypes.data)
        gl.glClearTexImage(tiny, 0, layout, kind, texel.ctypes.data)
        return tiny

    def _tiny_textures(self, edit: Edit) -> bool:
        bind = self._gl.glBindTextureUnit

        @cache
        def override(*textures: Sampled) -> Override | None:
            chosen = [t for t in textures if t.target not in (*MULTISAMPLE, GL.TEXTURE_BUFFER)]
            enter: list[Op] = [(bind, (t.unit, self._tiny(t.target, t.name))) for t in chosen]
            leave = self._ops(*(("glBindTextureUnit", t.unit, t.name) for t in chosen))
            return Override(enter, leave) if chosen else None

        return edit.override(lambda use: override(*use.textures), touches.textures)

    def _few_vertices(self, edit: Edit) -> bool:
        calls, changed = self._survey.calls, False
        for use in edit.draws():
            if (call := _few(calls[use.work.start])) != calls[use.work.start]:
                edit.replace(use, self._binder.bind(call))
                changed = True
        return changed and self._scissor(edit)

    def _no_draws(self, edit: Edit) -> bool:
        for use in edit.draws():
            edit.replace(use, NOTHING)
        return True

    def watches(self, name: str, spans: Sequence[Span]) -> list[Watch]:
        """Whose times add up to the range's with this change. Empty if it does not apply.

        Each replay starts afresh and times only what it changes, so no change reaches another
        range's time. A few occurrences of one range are kept from each other likewise.
        """
        spans = joined(spans)
        batches = [[span] for span in spans] if len(spans) <= _MOST_APART else [spans]
        edits = [Edit(self._survey, batch) for batch in batches]
        applies = any([self.changes[name](edit) for edit in edits])
        return [Watch(edit.frame(self._filler)) for edit in edits if applies]
