"""Each way of changing a range, and timing the range with and without the change."""

import time
from collections.abc import Callable, Sequence
from functools import cache
from random import Random

import numpy as np

from ...model import evidence as names
from ...model.explanation import Timing
from ..replay.binder import Op
from ..replay.pace import Filler
from ..rpcap import unpacked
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
_LEAST_ROUNDS, _USUAL_ROUNDS, _MOST_ROUNDS = 3, 7, 12
_CHEAP_S = 0.6  # for a range, within which it gets the usual rounds
_LESS_THAN = {
    **dict.fromkeys([names.SCISSOR, names.TRIVIAL, names.TINY, names.OPAQUE], (names.UNCHANGED,)),
    **dict.fromkeys([names.UNCHANGED, names.DOUBLED], ()),
    names.UNWRITTEN: (names.TRIVIAL,),
    names.FEW: (names.SCISSOR,),
    names.NO_DRAWS: (names.SCISSOR, names.FEW),
}
_SETTLED = 0.04  # of the range's time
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
    def __init__(self, survey: Survey, filler: Filler | None, tick: Callable[[], object]) -> None:
        self._survey, self._filler, self._tick = survey, filler, tick
        self._gl, self._binder = survey.player.gl, survey.player.binder
        self._trivial = twins.Twins(survey, twins.trivial)
        self._doubled = twins.Twins(survey, twins.doubled)
        self._tiny = cache(self._make_tiny)
        # Each says whether it applies.
        self._changes: dict[str, Callable[[Edit], bool]] = {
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

        return edit.override(lambda use: override(*use.scissor), touches.scissor)

    def _no_blending(self, edit: Edit) -> bool:
        @cache
        def override(*indices: int) -> Override | None:
            back = self._ops(*(("glEnablei", GL.BLEND, index) for index in indices))
            return Override(self._ops(("glDisable", GL.BLEND)), back) if indices else None

        return edit.override(lambda use: override(*use.blending), touches.blending)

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
            lambda use: override(*use.masks) if use.colours else None, touches.blending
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
            chosen = [
                t for t in textures if t.target not in (*images.MULTISAMPLE, GL.TEXTURE_BUFFER)
            ]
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

    def run(self, spans: Sequence[Span]) -> dict[str, Timing]:
        """Every replay starts afresh and times only what it changes, so no change reaches another
        range. The replays take turns, so that drift favours none."""
        spans = joined(spans)
        batches = [[span] for span in spans] if len(spans) <= _MOST_APART else [spans]
        trials = {}
        for name, change in self._changes.items():
            edits = [Edit(self._survey, batch) for batch in batches]
            if any([change(edit) for edit in edits]):
                trials[name] = [Watch(edit.frame(self._filler)) for edit in edits]
        times: dict[str, list[float]] = {name: [] for name in trials}
        order, began = Random(0), time.monotonic()
        for done in range(_MOST_ROUNDS):
            cheap = done < _USUAL_ROUNDS and time.monotonic() - began < _CHEAP_S
            due = list(trials) if done < _LEAST_ROUNDS or cheap else _unsettled(times)
            for name in order.sample(due, len(due)):
                times[name].append(sum(watch.sample()[0] for watch in trials[name]))
                self._tick()
        found = {name: _best(each) for name, each in times.items()}
        return {name: timing for name, timing in found.items() if timing.time_ns >= 0}  # not NaN


def _best(times: list[float]) -> Timing:
    """Noise only ever adds to a time."""
    first, second = np.sort(times)[:2].tolist()  # NaN sorts last
    return Timing(round(first, 0), round(min(first, second - first), 0))


def _unsettled(times: dict[str, list[float]]) -> list[str]:
    """Those that are noisy, or slower than one that does more; and with them the unchanged one."""
    best = {name: _best(each) for name, each in times.items()}
    slack = _SETTLED * best[names.UNCHANGED].time_ns
    found = [
        name
        for name, (time_ns, noise_ns) in best.items()
        if noise_ns > slack
        or any(time_ns > best[more].time_ns + slack for more in _LESS_THAN[name] if more in best)
    ]
    return list(dict.fromkeys([*found, names.UNCHANGED])) if found else []
