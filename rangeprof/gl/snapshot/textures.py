"""Textures, samplers and renderbuffers."""

from ..api import TEXTURE_BINDINGS, Api
from ..rpcap import Keep, Resource
from ..table import enums as GL
from ..table.commands import Call
from ..table.names import pack
from . import buffers
from .reading import Reader, enums, fitted
from .surfaces import Surface, surface_contents
from .transfer import CHANNELS, FACES, Level, Scratch, bind, plain, sized_format

# With sRGB decode, the reduction mode and the shadow fail value, from extensions.
_SAMPLING = (
    "TEXTURE_MIN_FILTER TEXTURE_MAG_FILTER TEXTURE_WRAP_S TEXTURE_WRAP_T TEXTURE_WRAP_R "
    "TEXTURE_MIN_LOD TEXTURE_MAX_LOD TEXTURE_LOD_BIAS TEXTURE_COMPARE_MODE TEXTURE_COMPARE_FUNC "
    "TEXTURE_MAX_ANISOTROPY 0x8A48 0x9366 0x80BF"
)
_SEAMLESS = " TEXTURE_CUBE_MAP_SEAMLESS"
_INTERPRETATION = (
    "TEXTURE_BASE_LEVEL TEXTURE_MAX_LEVEL TEXTURE_SWIZZLE_R TEXTURE_SWIZZLE_G TEXTURE_SWIZZLE_B "
    "TEXTURE_SWIZZLE_A DEPTH_STENCIL_TEXTURE_MODE DEPTH_TEXTURE_MODE GENERATE_MIPMAP"
)
MULTISAMPLE = GL.TEXTURE_2D_MULTISAMPLE, GL.TEXTURE_2D_MULTISAMPLE_ARRAY
_MOST_LEVELS = 17


def _levels(gl: Api, target: int) -> list[Level]:
    faces = FACES if target == GL.TEXTURE_CUBE_MAP else (target,)
    return [
        Level(gl, face, level)
        for level in range(_MOST_LEVELS)
        for face in faces
        if gl.one("glGetTexLevelParameteriv", face, level, GL.TEXTURE_WIDTH)
    ]


def _contents(
    gl: Api, texture: int, levels: list[Level], keep: Keep, scratch: Scratch
) -> list[Call]:
    calls: list[Call] = []
    for level in levels:
        if level.target in MULTISAMPLE:
            width, height, *layers = level.extent
            shape = width, height, level.get(GL.TEXTURE_SAMPLES), level.internal_format()
            for layer in range(*layers) if layers else [-1]:
                calls += surface_contents(gl, Surface("texture", texture, layer, *shape), keep)
        else:
            layout, kind, data = level.read(scratch)
            calls.append(("@texels", texture, level.target, level.level, layout, kind, keep(data)))
    return calls


def contents(gl: Api, texture: int, keep: Keep, only: tuple[int, int] | None = None) -> list[Call]:
    """Of every image, or only of one face and level."""
    target = gl.texture_target(texture)
    if target == GL.TEXTURE_BUFFER or target not in TEXTURE_BINDINGS:
        return []
    with bind(gl, target, texture), plain(gl, "PACK"):
        levels = [each for each in _levels(gl, target) if only in (None, (each.target, each.level))]
        return _contents(gl, texture, levels, keep, Scratch())


def _storage(gl: Api, target: int, levels: list[Level]) -> list[Call]:
    immutable = gl.one("glGetTexParameteriv", target, GL.TEXTURE_IMMUTABLE_FORMAT)
    calls: list[Call] = []
    for level in levels[:1] if immutable else levels:
        internal, extent, suffix = level.internal_format(), level.extent, f"{len(level.extent)}D"
        if target in MULTISAMPLE:
            samples, fixed = map(level.get, (GL.TEXTURE_SAMPLES, GL.TEXTURE_FIXED_SAMPLE_LOCATIONS))
            setter = f"glTex{'Storage' if immutable else 'Image'}{suffix}Multisample"
            calls.append((setter, target, samples, internal, *extent, fixed))
        elif immutable:
            calls.append((f"glTexStorage{suffix}", target, levels[-1].level + 1, internal, *extent))
        else:
            layout, kind = level.transfer_format()
            head = level.target, level.level, internal, *extent, 0
            if kind:
                calls.append((f"glTexImage{suffix}", *head, layout, kind, None))
            else:
                size = level.get(GL.TEXTURE_COMPRESSED_IMAGE_SIZE)
                calls.append((f"glCompressedTexImage{suffix}", *head, size, None))
    return calls


def _buffer_storage(gl: Api) -> list[Call]:
    level = Level(gl, GL.TEXTURE_BUFFER, 0)
    pnames = enums("TEXTURE_BUFFER_DATA_STORE_BINDING TEXTURE_BUFFER_OFFSET TEXTURE_BUFFER_SIZE")
    buffer, offset, size = map(level.get, pnames)
    head = GL.TEXTURE_BUFFER, level.get(GL.TEXTURE_INTERNAL_FORMAT), buffer
    if not buffer or (not offset and size == buffers.size(gl, buffer)):
        return [("glTexBuffer", *head)]
    return [("glTexBufferRange", *head, offset, size)]


def _view(gl: Api, texture: int, target: int, parent: int, internal: int) -> Call:
    pnames = [getattr(GL, f"TEXTURE_VIEW_{p}") for p in ("MIN_LEVEL", "NUM_LEVELS")]
    pnames += [getattr(GL, f"TEXTURE_VIEW_{p}") for p in ("MIN_LAYER", "NUM_LAYERS")]
    own, base = (
        [gl.one("glGetTextureParameteriv", t, p) for p in pnames] for t in (texture, parent)
    )
    place = own[0] - base[0], own[1], own[2] - base[2], own[3]
    return "glTextureView", texture, target, parent, internal, *place


def describe(
    gl: Api, texture: int, target: int, parent: int | None, keep: Keep, scratch: Scratch
) -> Resource:
    """Texture 0 is a different texture for each target, and goes by that target."""
    reader = Reader(gl)
    reader.calls = [("glGenTextures", 1, pack(texture))] if texture else []
    filled: list[Call] = []
    with bind(gl, target, texture):
        levels = [] if target == GL.TEXTURE_BUFFER else _levels(gl, target)
        if parent:
            reader.add(*_view(gl, texture, target, parent, levels[0].internal_format()))
        reader.add("glBindTexture", target, texture)
        if target == GL.TEXTURE_BUFFER:
            reader.calls += _buffer_storage(gl)
        else:
            if not parent:
                reader.calls += _storage(gl, target, levels)
                filled = _contents(gl, texture, levels, keep, scratch)
            _parameters(reader, target, levels)
    key = ("texture", texture) if texture else ("default_texture", target)
    return Resource(*key, reader.calls, filled)


def _parameters(reader: Reader, target: int, levels: list[Level]) -> None:
    reader.parameters("glTexParameteriv", "glGetTexParameteriv", (target,), 1, _INTERPRETATION)
    if target not in MULTISAMPLE:
        cube = target in (GL.TEXTURE_CUBE_MAP, GL.TEXTURE_CUBE_MAP_ARRAY)
        reader.parameters(
            "glTexParameterfv", "glGetTexParameterfv", (target,), 1, _SAMPLING + _SEAMLESS * cube
        )
        whole = levels and levels[0].get(GL.TEXTURE_RED_TYPE) in (GL.INT, GL.UNSIGNED_INT)
        pair = (f"gl{verb}TexParameter{'Iiv' if whole else 'fv'}" for verb in ("", "Get"))
        reader.parameters(next(pair), next(pair), (target,), 4, "TEXTURE_BORDER_COLOR")


def describe_sampler(gl: Api, sampler: int) -> Resource:
    reader = Reader(gl)
    reader.calls = [fitted("glGenSamplers", (1,), [sampler])]
    for count, names in (1, _SAMPLING + _SEAMLESS), (4, "TEXTURE_BORDER_COLOR"):
        reader.parameters(
            "glSamplerParameterfv", "glGetSamplerParameterfv", (sampler,), count, names
        )
    return Resource("sampler", sampler, reader.calls, [])


def renderbuffer_surface(gl: Api, name: int) -> Surface:
    def get(part: str) -> int:
        pname = getattr(GL, f"RENDERBUFFER_{part}")
        return int(gl.one("glGetNamedRenderbufferParameteriv", name, pname))

    internal = get("INTERNAL_FORMAT")
    if internal in enums("RED RG RGB RGBA DEPTH_COMPONENT DEPTH_STENCIL STENCIL_INDEX"):
        bits = [get(f"{part}_SIZE") for part in CHANNELS]
        internal = sized_format(*bits, floating=False)
    return Surface("renderbuffer", name, -1, get("WIDTH"), get("HEIGHT"), get("SAMPLES"), internal)


def describe_renderbuffer(gl: Api, name: int, keep: Keep) -> Resource:
    surface = renderbuffer_surface(gl, name)
    build: list[Call] = [("glCreateRenderbuffers", 1, pack(name))]
    if surface.width:
        shape = surface.samples, surface.format, surface.width, surface.height
        build.append(("glNamedRenderbufferStorageMultisample", name, *shape))
    return Resource("renderbuffer", name, build, surface_contents(gl, surface, keep))
