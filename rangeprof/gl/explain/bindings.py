"""Asking the context which textures, buffers and state the next piece of work will use."""

from typing import NamedTuple

from ..api import TEXTURE_BINDINGS, Api
from ..snapshot.programs import resources
from ..snapshot.state import BUFFER_BINDINGS
from ..snapshot.transfer import FACES
from ..table import enums as GL
from ..table.commands import Call, command
from .touches import FIXED_TARGETS

_SHAPES = {
    "1D": "1D",
    "2D": "2D",
    "3D": "3D",
    "CUBE": "CUBE_MAP",
    "2D_RECT": "RECTANGLE",
    "CUBE_MAP_ARRAY": "CUBE_MAP_ARRAY",
    **{s: s for s in ("1D_ARRAY", "2D_ARRAY", "BUFFER", "2D_MULTISAMPLE", "2D_MULTISAMPLE_ARRAY")},
}
_PREFIXES = "", "INT_", "UNSIGNED_INT_"
# For each type of sampler, the target that it reads.
SAMPLERS = {
    getattr(GL, name): getattr(GL, f"TEXTURE_{target}")
    for shape, target in _SHAPES.items()
    for name in (*(f"{p}SAMPLER_{shape}" for p in _PREFIXES), f"SAMPLER_{shape}_SHADOW")
    if hasattr(GL, name)
}
_IMAGES = {getattr(GL, f"{p}IMAGE_{shape}") for p in _PREFIXES for shape in _SHAPES}
_BLOCKS = [
    ("uniforms", GL.UNIFORM_BLOCK, GL.UNIFORM_BUFFER_BINDING),
    ("storage", GL.SHADER_STORAGE_BLOCK, GL.SHADER_STORAGE_BUFFER_BINDING),
    ("atomic counters", GL.ATOMIC_COUNTER_BUFFER, GL.ATOMIC_COUNTER_BUFFER_BINDING),
]
ELEMENTS = {
    GL.BYTE: ("byte", "i1"),
    GL.UNSIGNED_BYTE: ("ubyte", "u1"),
    GL.SHORT: ("short", "i2"),
    GL.UNSIGNED_SHORT: ("ushort", "u2"),
    GL.INT: ("int", "i4"),
    GL.UNSIGNED_INT: ("uint", "u4"),
    GL.HALF_FLOAT: ("half", "f2"),
    GL.FLOAT: ("float", "f4"),
    GL.DOUBLE: ("double", "f8"),
}
_LEGACY_ARRAYS = "VERTEX", "NORMAL", "COLOR", "TEXTURE_COORD"


class Sampled(NamedTuple):
    unit: int
    target: int
    name: int


class Buffer(NamedTuple):
    name: int
    use: str
    code: str = "f4"  # numpy's name for its first element's type


class Raster(NamedTuple):
    """The state that decides what becomes of a draw's fragments."""

    scissor: tuple[int, ...] = ()  # whether it is on, and its box
    blending: tuple[int, ...] = ()  # the draw buffers that it is on for
    masks: tuple[tuple[int, ...], ...] = ()  # of colour, for each draw buffer
    tests: tuple[int, ...] = ()  # depth and stencil, where they are on
    colours: bool = False  # whether there is any draw buffer
    samples: int = 1  # for each pixel

    def updated(self, gl: Api, stale: set[str]) -> "Raster":
        found, buffers = self, range(gl.integer(GL.MAX_DRAW_BUFFERS) if stale else 0)
        if "scissor" in stale:
            box = gl.many(4, "glGetIntegerv", GL.SCISSOR_BOX)
            found = found._replace(scissor=(gl.glIsEnabled(GL.SCISSOR_TEST), *box))
        if "blending" in stale:
            masks = (gl.many(4, "glGetBooleani_v", GL.COLOR_WRITEMASK, i) for i in buffers)
            blending = tuple(i for i in buffers if gl.glIsEnabledi(GL.BLEND, i))
            found = found._replace(blending=blending, masks=tuple(map(tuple, masks)))
        if "tests" in stale:
            tests = filter(gl.glIsEnabled, (GL.DEPTH_TEST, GL.STENCIL_TEST))
            found = found._replace(tests=tuple(tests))
        if "framebuffer" in stale:
            colours = any(gl.integer(GL.DRAW_BUFFER0 + i) for i in buffers)
            found = found._replace(colours=colours, samples=max(1, gl.integer(GL.SAMPLES)))
        return found


class Interface:
    """Where a program takes its textures and buffers from."""

    def __init__(self, gl: Api, program: int) -> None:
        self._gl, self._program = gl, program
        uniforms = [
            (location + element, kind)
            for _, location, kind, length in resources(
                gl, program, GL.UNIFORM, GL.LOCATION, GL.TYPE, GL.ARRAY_SIZE
            )
            if location >= 0 and (kind in SAMPLERS or kind in _IMAGES)
            for element in range(length)
        ]
        self._samplers = [(at, SAMPLERS[kind]) for at, kind in uniforms if kind in SAMPLERS]
        self._images = [at for at, kind in uniforms if kind in _IMAGES]
        self._blocks = [
            row for row in _BLOCKS if any(resources(gl, program, row[1], GL.BUFFER_BINDING))
        ]

    def _unit(self, location: int) -> int:
        return int(self._gl.one("glGetUniformiv", self._program, location))

    def units(self) -> list[tuple[int, int]]:
        return [(self._unit(location), target) for location, target in self._samplers]

    def images(self) -> list[int]:
        ask = self._gl.one
        return [
            ask("glGetIntegeri_v", GL.IMAGE_BINDING_NAME, self._unit(at)) for at in self._images
        ]

    def buffers(self) -> list[Buffer]:
        return [
            Buffer(self._gl.one("glGetIntegeri_v", binding, index), use)
            for use, interface, binding in self._blocks
            for _, index in resources(self._gl, self._program, interface, GL.BUFFER_BINDING)
        ]


def sampled(gl: Api, units: list[tuple[int, int]], *, fixed: bool) -> tuple[Sampled, ...]:
    """On these units, and if the fragments are `fixed` function, on those that are enabled."""
    units = list(units)
    with gl.bound(GL.ACTIVE_TEXTURE, "glActiveTexture", GL.TEXTURE0):
        for unit in range(gl.integer(GL.MAX_TEXTURE_UNITS) if fixed else 0):
            gl.glActiveTexture(GL.TEXTURE0 + unit)
            units += [(unit, target) for target in FIXED_TARGETS if gl.glIsEnabled(target)][:1]
        found = []
        for unit, target in dict.fromkeys(units):
            gl.glActiveTexture(GL.TEXTURE0 + unit)
            if name := gl.integer(TEXTURE_BINDINGS[target]):
                found.append(Sampled(unit, target, name))
    return tuple(found)


def targeted(gl: Api, call: Call) -> list[tuple[str, int]]:
    """The texture or buffer that a call reaches through the target that it is bound to."""
    args = command(call[0]).named(call[1:])
    target = args.get("writeTarget") or args.get("target")
    if "Buffer" in call[0]:
        return (
            [("buffer", gl.integer(BUFFER_BINDINGS[target]))] if target in BUFFER_BINDINGS else []
        )
    target = GL.TEXTURE_CUBE_MAP if target in FACES else target
    return [("texture", gl.integer(TEXTURE_BINDINGS[target]))] if target in TEXTURE_BINDINGS else []


def vertex_buffers(gl: Api, compatibility: bool) -> list[Buffer]:
    arrays: dict[int, list[tuple[int, int]]] = {}
    for stem in _LEGACY_ARRAYS if compatibility else ():
        if gl.glIsEnabled(getattr(GL, f"{stem}_ARRAY")):
            name, kind = (
                gl.integer(getattr(GL, f"{stem}_ARRAY_{p}")) for p in ("BUFFER_BINDING", "TYPE")
            )
            size = 3 if stem == "NORMAL" else gl.integer(getattr(GL, f"{stem}_ARRAY_SIZE"))
            arrays.setdefault(name, []).append((size, kind))
    for index in range(gl.integer(GL.MAX_VERTEX_ATTRIBS)):
        if gl.one("glGetVertexAttribiv", index, GL.VERTEX_ATTRIB_ARRAY_ENABLED):
            name, size, kind = (
                gl.one("glGetVertexAttribiv", index, getattr(GL, f"VERTEX_ATTRIB_ARRAY_{part}"))
                for part in ("BUFFER_BINDING", "SIZE", "TYPE")
            )
            arrays.setdefault(name, []).append((min(size, 4), kind))
    found = []
    for name, layout in arrays.items():
        types = [(size, *ELEMENTS.get(kind, ("packed", "u4"))) for size, kind in layout]
        text = ", ".join(f"{size} {word}" for size, word, _ in types)
        found.append(Buffer(name, f"vertices: {text}", types[0][2]))
    return found
