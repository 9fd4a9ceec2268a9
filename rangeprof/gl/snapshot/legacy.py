"""The fixed-function state of a compatibility context."""

from math import prod

from ..api import Api
from ..table import enums as GL
from ..table.commands import Call
from ..table.sizes import MAP_COMPONENTS
from .reading import Reader, enums, fitted
from .transfer import TRANSFER_MODES, plain, pointer

_MAPS = "COLOR_4 INDEX NORMAL VERTEX_3 VERTEX_4 " + " ".join(
    f"TEXTURE_COORD_{i}" for i in (1, 2, 3, 4)
)
_ENABLES = (
    "ALPHA_TEST AUTO_NORMAL COLOR_MATERIAL COLOR_SUM FOG INDEX_LOGIC_OP LIGHTING LINE_STIPPLE "
    "NORMALIZE POINT_SMOOTH POINT_SPRITE POLYGON_STIPPLE RESCALE_NORMAL VERTEX_PROGRAM_TWO_SIDE "
) + " ".join([f"LIGHT{i}" for i in range(8)] + [f"MAP{n}_{m}" for n in "12" for m in _MAPS.split()])
_UNIT_ENABLES = " ".join(
    f"TEXTURE_{name}" for name in "1D 2D 3D CUBE_MAP RECTANGLE GEN_S GEN_T GEN_R GEN_Q".split()
)
_ENVIRONMENT = "TEXTURE_ENV_MODE COMBINE_RGB COMBINE_ALPHA RGB_SCALE ALPHA_SCALE " + " ".join(
    f"{part}{i}_{channel}"
    for part in ("SRC", "OPERAND")
    for i in "012"
    for channel in ("RGB", "ALPHA")
)
_SETTERS = {
    "glAlphaFunc": "ALPHA_TEST_FUNC ALPHA_TEST_REF",
    "glClientActiveTexture": "CLIENT_ACTIVE_TEXTURE",
    "glColorMaterial": "COLOR_MATERIAL_FACE COLOR_MATERIAL_PARAMETER",
    "glEdgeFlag": "EDGE_FLAG",
    "glFogCoordf": "CURRENT_FOG_COORD",
    "glLineStipple": "LINE_STIPPLE_REPEAT LINE_STIPPLE_PATTERN",
    "glListBase": "LIST_BASE",
    "glMatrixMode": "MATRIX_MODE",
    "glPixelZoom": "ZOOM_X ZOOM_Y",
    "glShadeModel": "SHADE_MODEL",
}
_KEYED = {
    "glClampColor": "CLAMP_VERTEX_COLOR CLAMP_FRAGMENT_COLOR",
    "glFogf": "FOG_MODE FOG_DENSITY FOG_START FOG_END FOG_COORD_SRC",
    "glHint": "FOG_HINT GENERATE_MIPMAP_HINT PERSPECTIVE_CORRECTION_HINT POINT_SMOOTH_HINT",
    "glLightModeli": "LIGHT_MODEL_LOCAL_VIEWER LIGHT_MODEL_TWO_SIDE LIGHT_MODEL_COLOR_CONTROL",
    "glPointParameterf": "POINT_SIZE_MIN POINT_SIZE_MAX",
}
_LIGHT = {
    4: "AMBIENT DIFFUSE SPECULAR POSITION",
    3: "SPOT_DIRECTION",
    1: "SPOT_EXPONENT SPOT_CUTOFF CONSTANT_ATTENUATION LINEAR_ATTENUATION QUADRATIC_ATTENUATION",
}
# Mesa inverts a matrix by a method that depends on its kind, and takes a loaded one, and whatever
# replaces it, for the general kind until it has had to look. This makes it look.
_CLASSIFY: list[Call] = [
    ("glPushAttrib", GL.LIGHTING_BIT),
    fitted("glLightfv", (GL.LIGHT0, GL.SPOT_DIRECTION), [0, 0, 1]),
    ("glPopAttrib",),
]
# What makes a compatibility context draw as one without the fixed functions does.
ABSENT: list[Call] = [
    ("glEnable", GL.POINT_SPRITE),
    ("glClampColor", GL.CLAMP_FRAGMENT_COLOR, GL.FALSE),
]


def describe(gl: Api) -> list[Call]:
    """To run before the core state, with tightly packed pixels."""
    reader = Reader(gl)
    # Lights and planes are read in eye space, and so are set under an identity matrix.
    reader.calls += [("glMatrixMode", GL.MODELVIEW), ("glLoadIdentity",)]
    reader.add("glDisable", GL.COLOR_MATERIAL)
    for light in range(GL.LIGHT0, GL.LIGHT7 + 1):
        for count, names in _LIGHT.items():
            reader.parameters("glLightfv", "glGetLightfv", (light,), count, names)
    for plane in range(GL.CLIP_PLANE0, GL.CLIP_PLANE0 + gl.integer(GL.MAX_CLIP_PLANES)):
        reader.copy("glClipPlane", (plane,), 4, "glGetClipPlane", plane)
    for face in GL.FRONT, GL.BACK:
        for count, names in (4, "AMBIENT DIFFUSE SPECULAR EMISSION"), (1, "SHININESS"):
            reader.parameters("glMaterialfv", "glGetMaterialfv", (face,), count, names)
    _raster_position(reader)
    with (
        gl.bound(GL.ACTIVE_TEXTURE, "glActiveTexture", GL.TEXTURE0),
        gl.bound(GL.MATRIX_MODE, "glMatrixMode", GL.TEXTURE),
    ):
        for unit in range(GL.TEXTURE0, GL.TEXTURE0 + gl.integer(GL.MAX_TEXTURE_COORDS)):
            _unit(reader, unit)
        _stack(reader, "PROJECTION")
        _stack(reader, "MODELVIEW")
    reader.tables(_SETTERS, _KEYED)
    reader.keyed("glFogfv", "FOG_COLOR", each=4)
    reader.keyed("glLightModelfv", "LIGHT_MODEL_AMBIENT", each=4)
    reader.keyed("glPointParameterfv", "POINT_DISTANCE_ATTENUATION", each=3)
    reader.state("glColor4fv", "CURRENT_COLOR", each=4)
    reader.state("glSecondaryColor3fv", "CURRENT_SECONDARY_COLOR", each=3)
    reader.state("glNormal3fv", "CURRENT_NORMAL", each=3)
    stipple = bytearray(128)
    with plain(gl, "PACK"):
        gl.glGetPolygonStipple(pointer(stipple))
        _pixel_maps(reader)
    reader.add("glPolygonStipple", bytes(stipple))
    for pname in TRANSFER_MODES:
        reader.copy("glPixelTransferf", (pname,), 1, "glGetFloatv", pname)
    reader.enables(_ENABLES)
    _evaluators(reader)
    _render_mode(reader)
    return reader.calls


def _evaluators(reader: Reader) -> None:
    gl = reader.gl
    reader.add("glActiveTexture", GL.TEXTURE0)  # under any other, maps are refused
    for axes, first in (1, GL.MAP1_COLOR_4), (2, GL.MAP2_COLOR_4):
        for target, width in enumerate(MAP_COMPONENTS, first):
            orders = gl.many(axes, "glGetMapiv", target, GL.ORDER)
            domain = gl.many(2 * axes, "glGetMapfv", target, GL.DOMAIN)
            points = bytearray(4 * width * prod(orders))
            gl.glGetMapfv(target, GL.COEFF, pointer(points))
            last = *domain[-2:], width, orders[-1]
            shape = last if axes == 1 else (*domain[:2], width * orders[1], orders[0], *last)
            reader.add(f"glMap{axes}f", target, *shape, bytes(points))
        counts = gl.many(axes, "glGetIntegerv", getattr(GL, f"MAP{axes}_GRID_SEGMENTS"))
        ends = gl.many(2 * axes, "glGetFloatv", getattr(GL, f"MAP{axes}_GRID_DOMAIN"))
        grid = (value for i in range(axes) for value in (counts[i], *ends[2 * i : 2 * i + 2]))
        reader.add(f"glMapGrid{axes}f", *grid)


def _pixel_maps(reader: Reader) -> None:
    for index, name in enumerate(range(GL.PIXEL_MAP_I_TO_I, GL.PIXEL_MAP_A_TO_A + 1)):
        table = bytearray(4 * reader.gl.integer(GL.PIXEL_MAP_I_TO_I_SIZE + index))
        reader.gl.glGetPixelMapfv(name, pointer(table))
        reader.add("glPixelMapfv", name, len(table) // 4, bytes(table))


def _render_mode(reader: Reader) -> None:
    """What selection and feedback write goes to scratch memory, and is not compared."""
    gl = reader.gl
    if size := gl.integer(GL.SELECTION_BUFFER_SIZE):
        reader.add("glSelectBuffer", size, (4 * size, None))
    if size := gl.integer(GL.FEEDBACK_BUFFER_SIZE):
        reader.add("glFeedbackBuffer", size, gl.integer(GL.FEEDBACK_BUFFER_TYPE), (4 * size, None))
    reader.state("glRenderMode", "RENDER_MODE")


def _raster_position(reader: Reader) -> None:
    # NVIDIA sets it only while a complete framebuffer is bound.
    reader.state("glBindFramebuffer", "DRAW_FRAMEBUFFER_BINDING", GL.DRAW_FRAMEBUFFER)
    reader.calls += [("glDepthRange", 0.0, 1.0), ("glActiveTexture", GL.TEXTURE0)]
    reader.state("glColor4fv", "CURRENT_RASTER_COLOR", each=4)
    reader.state("glWindowPos3fv", "CURRENT_RASTER_POSITION", each=3)
    if not reader.gl.integer(GL.CURRENT_RASTER_POSITION_VALID):
        reader.calls += [("glUseProgram", 0), ("glMatrixMode", GL.PROJECTION), ("glLoadIdentity",)]
        reader.add("glRasterPos2f", 2.0, 2.0)


def _unit(reader: Reader, unit: int) -> None:
    reader.gl.glActiveTexture(unit)
    reader.add("glActiveTexture", unit)
    reader.enables(_UNIT_ENABLES)
    for target, count, names in [
        (GL.TEXTURE_ENV, 1, _ENVIRONMENT),
        (GL.TEXTURE_ENV, 4, "TEXTURE_ENV_COLOR"),
        (GL.TEXTURE_FILTER_CONTROL, 1, "TEXTURE_LOD_BIAS"),
        (GL.POINT_SPRITE, 1, "COORD_REPLACE"),
    ]:
        reader.parameters("glTexEnvfv", "glGetTexEnvfv", (target,), count, names)
    for coordinate in enums("S T R Q"):
        for count, names in (1, "TEXTURE_GEN_MODE"), (4, "OBJECT_PLANE EYE_PLANE"):
            reader.parameters("glTexGenfv", "glGetTexGenfv", (coordinate,), count, names)
    reader.state("glMultiTexCoord4fv", "CURRENT_TEXTURE_COORDS", unit, each=4)
    _stack(reader, "TEXTURE")


def _stack(reader: Reader, name: str) -> None:
    """Only a stack's top can be read, so it is popped to the bottom and built up again."""
    gl = reader.gl
    mode, top, depth = enums(f"{name} {name}_MATRIX {name}_STACK_DEPTH")
    gl.glMatrixMode(mode)
    pushes: list[Call] = []
    for _ in range(gl.integer(depth) - 1):
        pushes[:0] = ("glPushMatrix",), fitted("glLoadMatrixf", (), gl.many(16, "glGetFloatv", top))
        gl.glPopMatrix()
    bottom = fitted("glLoadMatrixf", (), gl.many(16, "glGetFloatv", top))
    gl.run(pushes)
    reader.add("glMatrixMode", mode)
    for call in bottom, *pushes:
        reader.calls += [call, *_CLASSIFY * (name == "MODELVIEW" and call[0] == "glLoadMatrixf")]
