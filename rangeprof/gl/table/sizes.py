"""What lies behind each pointer argument: so many bytes, or an offset into a bound buffer.

The registry's `len` is used where it is a formula; the rules here cover the rest.
"""

import re
from collections.abc import Callable
from functools import cache, partial
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

from . import enums as GL
from .commands import Command, Parameter
from .pixels import TYPE_SIZES, Store, image_size, pixel_bits

if TYPE_CHECKING:
    from ..api import Api

Size = Callable[["Api", dict[str, Any]], int]


class Rule(NamedTuple):
    size: Size | None  # bytes in client memory; None if only an offset will do
    binding: int = 0  # with a buffer bound here, the pointer is an offset into it

    def is_offset(self, gl: "Api") -> bool:
        return bool(self.binding and gl.integer(self.binding))


_VECTORS = {
    getattr(GL, name): count
    for count, names in {
        2: "PATCH_DEFAULT_INNER_LEVEL",
        3: "SPOT_DIRECTION COLOR_INDEXES POINT_DISTANCE_ATTENUATION",
        4: "TEXTURE_BORDER_COLOR TEXTURE_SWIZZLE_RGBA PATCH_DEFAULT_OUTER_LEVEL COLOR AMBIENT "
        "DIFFUSE SPECULAR EMISSION AMBIENT_AND_DIFFUSE POSITION FOG_COLOR LIGHT_MODEL_AMBIENT "
        "TEXTURE_ENV_COLOR OBJECT_PLANE EYE_PLANE",
    }.items()
    for name in names.split()
}
# Components of an evaluator's control point, in the order of the MAP1_* and MAP2_* enums.
MAP_COMPONENTS = (4, 1, 3, 1, 2, 3, 4, 3, 4)


def store(gl: "Api", direction: str) -> Store:
    return Store(*(gl.integer(getattr(GL, f"{direction}_{f.upper()}")) for f in Store._fields))


def _extent(args: dict[str, Any]) -> list[int]:
    return [args[name] for name in ("width", "height", "depth") if name in args]


def _unpacked(gl: "Api", args: dict[str, Any]) -> int:
    layout, kind = args.get("format", GL.COLOR_INDEX), args.get("type", GL.BITMAP)
    return image_size(layout, kind, _extent(args) or [32, 32], store(gl, "UNPACK"))


def _packed(gl: "Api", args: dict[str, Any]) -> int:
    extent = _extent(args) or _level_extent(gl, args)
    return image_size(args["format"], args["type"], extent, store(gl, "PACK"))


def _level(gl: "Api", args: dict[str, Any], pname: int) -> int:
    level = args.get("level", args.get("lod"))
    if "texture" in args and "target" in args:
        return int(
            gl.one("glGetTextureLevelParameterivEXT", args["texture"], args["target"], level, pname)
        )
    if "texture" in args:
        return int(gl.one("glGetTextureLevelParameteriv", args["texture"], level, pname))
    return int(gl.one("glGetTexLevelParameteriv", args["target"], level, pname))


def _faces(gl: "Api", args: dict[str, Any]) -> int:
    whole = "target" not in args and gl.texture_target(args["texture"]) == GL.TEXTURE_CUBE_MAP
    return 6 if whole else 1


def _level_extent(gl: "Api", args: dict[str, Any]) -> list[int]:
    extent = [_level(gl, args, p) for p in (GL.TEXTURE_WIDTH, GL.TEXTURE_HEIGHT, GL.TEXTURE_DEPTH)]
    extent[2] *= _faces(gl, args)
    target = args.get("target") or gl.texture_target(args["texture"])
    layered = GL.TEXTURE_3D, GL.TEXTURE_2D_ARRAY, GL.TEXTURE_CUBE_MAP, GL.TEXTURE_CUBE_MAP_ARRAY
    return extent if target in layered else extent[:2]


def _compressed_level(gl: "Api", args: dict[str, Any]) -> int:
    return _level(gl, args, GL.TEXTURE_COMPRESSED_IMAGE_SIZE) * _faces(gl, args)


def _control_points(args: dict[str, Any]) -> int:
    axes = [axis for axis in ("", "u", "v") if f"{axis}order" in args]
    last = sum((args[f"{axis}order"] - 1) * args[f"{axis}stride"] for axis in axes)
    return int(last + MAP_COMPONENTS[(args["target"] - GL.MAP1_COLOR_4) % 0x20])


def _commands(size: int, gl: "Api", args: dict[str, Any]) -> int:
    count = args.get("drawcount", args.get("maxdrawcount", 1))
    return int(max(0, count - 1) * (args.get("stride") or size) + size)


def _elements(parameter: Parameter, count: Callable[[dict[str, Any]], int]) -> Size:
    size = parameter.element_size
    return lambda gl, args: count(args) * size


def _formula(length: str) -> Callable[[dict[str, Any]], int]:
    factors = length.split("*")
    return lambda args: prod(int(f) if f.isdigit() else args[f] for f in factors)


@cache
def rule(command: Command, index: int) -> Rule:
    """Raises LookupError for a pointer that no rule covers."""
    parameter = command.parameters[index]
    name = command.name[2:].removesuffix("EXT").replace("MultiTex", "Tex")

    def called(pattern: str) -> bool:
        return re.fullmatch(pattern, name) is not None

    stated = None
    if parameter.length and not parameter.length.startswith("COMPSIZE"):
        stated = _elements(parameter, _formula(parameter.length))

    if called(r"\w+Pointer|InterleavedArrays"):
        return Rule(None, GL.ARRAY_BUFFER_BINDING)
    if parameter.name == "indirect":
        return Rule(
            partial(_commands, 20 if "Elements" in name else 16), GL.DRAW_INDIRECT_BUFFER_BINDING
        )
    if parameter.name == "indices" and called(r"Draw\w+"):
        indices: Size = lambda gl, a: a["count"] * TYPE_SIZES[a["type"]]  # noqa: E731
        return Rule(indices, GL.ELEMENT_ARRAY_BUFFER_BINDING)
    if called(r"Readn?Pixels|Getn?Tex(ture)?(Sub)?Image"):
        return Rule(_packed, GL.PIXEL_PACK_BUFFER_BINDING)
    if called(r"Getn?Compressed\w+"):
        whole = "width" not in command.index
        size = _compressed_level if whole else _elements(parameter, _formula("bufSize"))
        return Rule(size, GL.PIXEL_PACK_BUFFER_BINDING)
    if called(r"Tex(ture)?(Sub)?Image\dD|DrawPixels|Bitmap|PolygonStipple"):
        return Rule(_unpacked, GL.PIXEL_UNPACK_BUFFER_BINDING)
    if called(r"Compressed\w+|PixelMap\w+"):
        return Rule(stated, GL.PIXEL_UNPACK_BUFFER_BINDING)
    if called(r"Clear\w+(Data|Image)"):
        return Rule(lambda gl, a: pixel_bits(a["format"], a["type"]) // 8)
    if called("CallLists"):
        return Rule(lambda gl, a: a["n"] * TYPE_SIZES[a["type"]])
    if called(r"Map[12][fd]"):
        return Rule(_elements(parameter, _control_points))
    if called(r"(Viewport|Scissor|DepthRange)Arrayv"):
        return Rule(_elements(parameter, _formula("count*2" if "Depth" in name else "count*4")))
    if "pname" in command.index or called(r"Clear\w+uffer(u?i|f)v"):
        selector = "pname" if "pname" in command.index else "buffer"
        return Rule(_elements(parameter, lambda a: _VECTORS.get(a[selector], 1)))
    if called(r"Matrix(Load|Mult)\w+"):
        return Rule(_elements(parameter, _formula("16")))
    if called("ObjectLabel"):
        return Rule(_elements(parameter, _formula("length")))
    if called(r"(Get)?NamedBuffer\w+"):
        return Rule(_elements(parameter, _formula("size")))
    if stated is None and "count" in command.index:
        stated = _elements(parameter, _formula("count"))
    if stated is None:
        raise LookupError(f"no size rule for {command.name}({parameter.name})")
    return Rule(stated)
