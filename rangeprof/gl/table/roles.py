"""What each command means to a capture. The first pattern that matches decides."""

import re
from functools import cache

from .commands import canonical, origin

# Roles that keep the GPU busy. The first five produce something, and so make a frame.
DRAW, DISPATCH, CLEAR, BLIT, COPY, UPLOAD, READBACK = WORK = (
    "draw",
    "dispatch",
    "clear",
    "blit",
    "copy",
    "upload",
    "readback",
)
PRODUCTIVE = WORK[:5]
STATE = "state"  # recorded, and not work
MARKER = "marker"  # opens or closes a range
QUERY = "query"  # recorded by its effect, if it has any: on a buffer, a condition or the CPU's pace
PROGRAM = "program"  # recorded by its effect: the program that results
HARMLESS = "harmless"  # cannot change what the frame computes
REFUSED = "refused"

_ANYWHERE = {
    MARKER: "(Push|Pop)(DebugGroup|GroupMarkerEXT)",
    # Headless contexts have no accumulation buffer. The rest belong to extensions, and read pixels
    # or make an object resident where other getters only ask.
    REFUSED: r"Accum|Get\w*MultiTexImageEXT|Get\w+Handle\w+|NamedProgram\w+EXT"
    r"|\w+(Commitment|CoverageEXT|TexRenderbufferEXT|TextureRenderbufferEXT)\w*",
    READBACK: r"Readn?Pixels|Getn?(Compressed)?(Tex|Texture)(Sub)?Image(EXT)?"
    r"|Get(Named)?BufferSubData(EXT)?",
    QUERY: r"GetQuery(Buffer)?Objectu?i(64)?v|ClientWaitSync|GetSynciv",
    HARMLESS: r"(Get|Is|Are|Check|Validate|Debug|Prioritize)\w+|GenLists|\w+Sync|QueryCounter"
    r"|(Gen|Create|Delete)Queries|(Begin|End)Query(Indexed)?|ObjectPtrLabel|LabelObjectEXT"
    r"|(Create|Attach|Detach|Delete)Shader|(Create|Delete)Program|ShaderSource|ProgramParameteri"
    r"|Bind(Attrib|FragData)Location(Indexed)?|TransformFeedbackVaryings|ReleaseShaderCompiler"
    r"|DeleteObjectARB|MaxShaderCompilerThreads\w+|InsertEventMarkerEXT|\w+GREMEDY"
    r"|(Unl|L)ockArraysEXT|(Init|Load|Push|Pop)Names?|PassThrough|ClearAccum",
    STATE: "DepthBoundsEXT|TextureBarrierNV|DiscardFramebufferEXT",
}
_STANDARD = {
    PROGRAM: "(Compile|Specialize)Shader|LinkProgram|(Program|Shader)Binary|CreateShaderProgramv",
    DRAW: r"(Multi)?Draw(Arrays|Elements|RangeElements|TransformFeedback|Pixels)\w*"
    r"|Begin|Rect\w+|CallLists?|Bitmap|EvalMesh\d",
    DISPATCH: r"Dispatch\w+",
    CLEAR: r"Clear(Buffer|NamedFramebuffer)(u?iv|f[iv])|Clear",
    BLIT: r"Blit\w+",
    COPY: r"(Named)?Copy\w+|Generate\w*Mipmap(EXT)?|Clear\w+(Data|Image)(EXT)?",
    UPLOAD: r"((Compressed)?(Multi)?Tex(ture)?(Sub)?Image\dD|(Named)?Buffer((Sub)?Data|Storage))"
    r"(EXT)?|(Unmap|FlushMapped)\w+",
    STATE: r"\w+",
}
_UNLISTED = re.compile(
    r"gl((Gen|Create|Delete|Map\w*Buffer|Unmap|Flush|Read(?!Buffer)|Get|Invalidate|PixelStore"
    r"|VertexArray|BindVertex|Named|Client)\w*"
    r"|\w*(Pointer|PointerEXT|ClientState\w*|ClientAttrib|VertexAttribArray|Renderbuffer\w*|DebugGroup)"
    r"|(Bind|Copy)?(Buffer|Framebuffer)\w*|Finish|RenderMode|(Select|Feedback)Buffer"
    r"|InterleavedArrays|(New|End)List|ObjectLabel)"
)


def _compiled(patterns: dict[str, str]) -> re.Pattern[str]:
    return re.compile("|".join(f"gl(?P<{key}>{text})" for key, text in patterns.items()))


_ANYWHERE_PATTERN, _STANDARD_PATTERN = _compiled(_ANYWHERE), _compiled(_STANDARD)


@cache
def role(name: str) -> str:
    name = canonical(name)
    match = _ANYWHERE_PATTERN.fullmatch(name)
    if match is None and origin(name) != "extension":
        match = _STANDARD_PATTERN.fullmatch(name)
    return (match and match.lastgroup) or REFUSED


@cache
def compiles_into_lists(name: str) -> bool:
    """Whether glNewList holds the command back, where others take effect at once."""
    return role(name) not in (MARKER, QUERY, PROGRAM, HARMLESS) and not _UNLISTED.fullmatch(name)
