"""The state of a core context (OpenGL 4.6, chapter 23). Every value is set, even a default one."""

from ..api import TEXTURE_BINDINGS, Api
from ..shaders import subroutines
from ..table import enums as GL
from ..table.commands import Call
from ..table.names import pack
from .reading import Reader, enums
from .shared import Shared
from .surfaces import binding_call, indexed_binding
from .transfer import STORE_MODES

# With the depth bounds test and coherent advanced blending, from extensions.
_ENABLES = (
    "BLEND COLOR_LOGIC_OP CULL_FACE DEPTH_CLAMP DEPTH_TEST DITHER FRAMEBUFFER_SRGB LINE_SMOOTH "
    "MULTISAMPLE POLYGON_OFFSET_FILL POLYGON_OFFSET_LINE POLYGON_OFFSET_POINT POLYGON_SMOOTH "
    "PRIMITIVE_RESTART PRIMITIVE_RESTART_FIXED_INDEX PROGRAM_POINT_SIZE RASTERIZER_DISCARD "
    "SAMPLE_ALPHA_TO_COVERAGE SAMPLE_ALPHA_TO_ONE SAMPLE_COVERAGE SAMPLE_MASK SAMPLE_SHADING "
    "SCISSOR_TEST STENCIL_TEST TEXTURE_CUBE_MAP_SEAMLESS 0x8890 0x9285 "
) + " ".join(f"CLIP_DISTANCE{i}" for i in range(8))
_SETTERS = {
    "glClearDepth": "DEPTH_CLEAR_VALUE",
    "glClearStencil": "STENCIL_CLEAR_VALUE",
    "glClipControl": "CLIP_ORIGIN CLIP_DEPTH_MODE",
    "glCullFace": "CULL_FACE_MODE",
    "glDepthFunc": "DEPTH_FUNC",
    "glDepthMask": "DEPTH_WRITEMASK",
    "glFrontFace": "FRONT_FACE",
    "glLineWidth": "LINE_WIDTH",
    "glLogicOp": "LOGIC_OP_MODE",
    "glMinSampleShading": "MIN_SAMPLE_SHADING_VALUE",
    "glPointSize": "POINT_SIZE",
    "glPolygonOffset": "POLYGON_OFFSET_FACTOR POLYGON_OFFSET_UNITS",
    "glPolygonOffsetClamp": "POLYGON_OFFSET_FACTOR POLYGON_OFFSET_UNITS POLYGON_OFFSET_CLAMP",
    "glPrimitiveRestartIndex": "PRIMITIVE_RESTART_INDEX",
    "glProvokingVertex": "PROVOKING_VERTEX",
    "glSampleCoverage": "SAMPLE_COVERAGE_VALUE SAMPLE_COVERAGE_INVERT",
}
_KEYED = {
    "glHint": "LINE_SMOOTH_HINT POLYGON_SMOOTH_HINT TEXTURE_COMPRESSION_HINT "
    "FRAGMENT_SHADER_DERIVATIVE_HINT",
    "glClampColor": "CLAMP_READ_COLOR",
    "glPatchParameteri": "PATCH_VERTICES",
    "glPointParameterf": "POINT_FADE_THRESHOLD_SIZE",
    "glPointParameteri": "POINT_SPRITE_COORD_ORIGIN",
    "glPixelStorei": " ".join(f"{way}_{m}" for way in ("PACK", "UNPACK") for m in STORE_MODES),
}
_EXTERNAL_BINDING = 0x8D67  # such a texture cannot be read, so a frame that has one is refused
# For each target, the query for what is bound to it.
BUFFER_BINDINGS = {
    getattr(GL, f"{stem}_BUFFER"): getattr(GL, f"{stem}_BUFFER_BINDING")
    for stem in "ARRAY ATOMIC_COUNTER COPY_READ COPY_WRITE DISPATCH_INDIRECT DRAW_INDIRECT "
    "ELEMENT_ARRAY PARAMETER PIXEL_PACK PIXEL_UNPACK QUERY SHADER_STORAGE TEXTURE "
    "TRANSFORM_FEEDBACK UNIFORM".split()
}


def describe(gl: Api, shared: Shared, compatibility: bool) -> list[Call]:
    reader = Reader(gl)
    reader.enables(_ENABLES)
    reader.tables(_SETTERS, _KEYED)
    reader.keyed("glPatchParameterfv", "PATCH_DEFAULT_OUTER_LEVEL", each=4)
    reader.keyed("glPatchParameterfv", "PATCH_DEFAULT_INNER_LEVEL", each=2)
    reader.state("glDepthBoundsEXT", "0x8891", each=2)
    front, back = gl.many(2, "glGetIntegerv", GL.POLYGON_MODE)
    reader.add("glPolygonMode", GL.FRONT_AND_BACK, front or GL.FILL)
    if compatibility and back != front:
        reader.add("glPolygonMode", GL.BACK, back)
    for index in range(compatibility, gl.integer(GL.MAX_VERTEX_ATTRIBS)):
        query = "glGetVertexAttribfv", index, GL.CURRENT_VERTEX_ATTRIB
        reader.copy("glVertexAttrib4fv", (index,), 4, *query)
    _output(reader)
    _units(reader)
    _bindings(reader, shared)
    return reader.calls


def _output(reader: Reader) -> None:
    gl = reader.gl
    # Without clamping, which a compatibility context applies to these queries.
    unclamp = gl.maybe(1, "glGetIntegerv", GL.CLAMP_FRAGMENT_COLOR)
    if unclamp:
        gl.glClampColor(GL.CLAMP_FRAGMENT_COLOR, False)
    reader.state("glClearColor", "COLOR_CLEAR_VALUE", each=4)
    reader.state("glBlendColor", "BLEND_COLOR", each=4)
    if unclamp:
        gl.glClampColor(GL.CLAMP_FRAGMENT_COLOR, *unclamp)
    _stencil(reader)
    buffers, viewports = gl.integer(GL.MAX_DRAW_BUFFERS), gl.integer(GL.MAX_VIEWPORTS)
    factors = "BLEND_SRC_RGB BLEND_DST_RGB BLEND_SRC_ALPHA BLEND_DST_ALPHA"
    equations = "BLEND_EQUATION_RGB BLEND_EQUATION_ALPHA"
    reader.indexed("glBlendFuncSeparatei", factors, buffers, whole="glBlendFuncSeparate")
    reader.indexed("glBlendEquationSeparatei", equations, buffers, whole="glBlendEquationSeparate")
    reader.indexed("glColorMaski", "COLOR_WRITEMASK", buffers, each=4, whole="glColorMask")
    reader.indexed("glScissorIndexed", "SCISSOR_BOX", viewports, each=4, whole="glScissor")
    reader.indexed("glDepthRangeIndexed", "DEPTH_RANGE", viewports, each=2, whole="glDepthRange")
    reader.state("glViewport", "VIEWPORT", each=4)
    reader.indexed("glViewportIndexedf", "VIEWPORT", viewports, each=4)
    reader.indexed("glSampleMaski", "SAMPLE_MASK_VALUE", gl.integer(GL.MAX_SAMPLE_MASK_WORDS))
    for capability, count in (GL.BLEND, buffers), (GL.SCISSOR_TEST, viewports):
        on = [gl.glIsEnabledi(capability, index) for index in range(count)]
        for index in range(1, count):
            if on[index] != on[0]:
                reader.add("glEnablei" if on[index] else "glDisablei", capability, index)


def _stencil(reader: Reader) -> None:
    """A query clamps the reference to the stencil bits of the framebuffer, so it is given eight."""
    gl = reader.gl
    with gl.temporary("renderbuffer") as image, gl.temporary("framebuffer") as framebuffer:
        gl.glNamedRenderbufferStorage(image, GL.DEPTH24_STENCIL8, 1, 1)
        gl.glNamedFramebufferRenderbuffer(
            framebuffer, GL.DEPTH_STENCIL_ATTACHMENT, GL.RENDERBUFFER, image
        )
        with gl.framebuffer("DRAW", framebuffer):
            gl.glCheckFramebufferStatus(GL.DRAW_FRAMEBUFFER)  # which is when Mesa counts the bits
            for face, s in (GL.FRONT, "STENCIL"), (GL.BACK, "STENCIL_BACK"):
                reader.state("glStencilFuncSeparate", f"{s}_FUNC {s}_REF {s}_VALUE_MASK", face)
                outcomes = f"{s}_FAIL {s}_PASS_DEPTH_FAIL {s}_PASS_DEPTH_PASS"
                reader.state("glStencilOpSeparate", outcomes, face)
                reader.state("glStencilMaskSeparate", f"{s}_WRITEMASK", face)


def _units(reader: Reader) -> None:
    gl = reader.gl
    known = (*TEXTURE_BINDINGS.values(), _EXTERNAL_BINDING)
    bindings = [each for each in known if gl.maybe(1, "glGetIntegerv", each) is not None]
    with gl.bound(GL.ACTIVE_TEXTURE, "glActiveTexture", GL.TEXTURE0):
        for unit in range(gl.integer(GL.MAX_COMBINED_TEXTURE_IMAGE_UNITS)):
            gl.glActiveTexture(GL.TEXTURE0 + unit)
            reader.add("glBindTextureUnit", unit, 0)
            for texture in filter(None, map(gl.integer, bindings)):
                reader.add("glBindTextureUnit", unit, texture)
            reader.add("glBindSampler", unit, gl.integer(GL.SAMPLER_BINDING))
    reader.state("glActiveTexture", "ACTIVE_TEXTURE")
    parts = "NAME", "LEVEL", "LAYERED", "LAYER", "ACCESS", "FORMAT"
    image = " ".join(f"IMAGE_BINDING_{part}" for part in parts)
    reader.indexed("glBindImageTexture", image, gl.integer(GL.MAX_IMAGE_UNITS))


def _bindings(reader: Reader, shared: Shared) -> None:
    gl = reader.gl
    reader.state("glBindVertexArray", "VERTEX_ARRAY_BINDING")
    reader.state("glBindTransformFeedback", "TRANSFORM_FEEDBACK_BINDING", GL.TRANSFORM_FEEDBACK)
    for stem in "UNIFORM_BUFFER", "SHADER_STORAGE_BUFFER", "ATOMIC_COUNTER_BUFFER":
        target, limit = enums(f"{stem} MAX_{stem}_BINDINGS")
        for index in range(gl.integer(limit)):
            reader.add(*binding_call(target, index, *indexed_binding(gl, stem, index)))
    for target, binding in BUFFER_BINDINGS.items():
        if target != GL.ELEMENT_ARRAY_BUFFER:  # which the vertex array holds
            reader.copy("glBindBuffer", (target,), 1, "glGetIntegerv", binding)
    reader.state("glBindFramebuffer", "DRAW_FRAMEBUFFER_BINDING", GL.DRAW_FRAMEBUFFER)
    reader.state("glBindFramebuffer", "READ_FRAMEBUFFER_BINDING", GL.READ_FRAMEBUFFER)
    reader.state("glBindRenderbuffer", "RENDERBUFFER_BINDING", GL.RENDERBUFFER)
    reader.state("glBindProgramPipeline", "PROGRAM_PIPELINE_BINDING")
    reader.add("glUseProgram", shared.serial(gl.integer(GL.CURRENT_PROGRAM)))
    for stage, indices in subroutines(gl).items():
        reader.add("glUniformSubroutinesuiv", stage, len(indices), pack(*indices))
