"""Counting the samples that the original frame passes, for the replay to be held to.

Pixels alone cannot check a frame that paints over the last one's picture with the same: a replay
that drew nothing would match too.
"""

from ..table import enums as GL
from ..table.commands import Call
from ..table.names import pack
from .scope import Scope

# Only one of these can be active, so the tally gives way to the program's, and uses its count.
OCCLUSION = GL.SAMPLES_PASSED, GL.ANY_SAMPLES_PASSED, GL.ANY_SAMPLES_PASSED_CONSERVATIVE
BEGINS, ENDS = ("glBeginQuery", "glBeginQueryIndexed"), ("glEndQuery", "glEndQueryIndexed")
PROGRAMS_QUERIES = *BEGINS, *ENDS, "glGetQueryiv", "glGetQueryIndexediv"


def target(scope: Scope) -> int:
    """ES tells only whether any passed."""
    return GL.ANY_SAMPLES_PASSED if scope.es else GL.SAMPLES_PASSED


def _disturbs(scope: Scope) -> bool:
    """llvmpipe has a faster way to draw to a window without depth, which counts no samples and
    which a query can turn off."""
    query = "glGetNamedFramebufferAttachmentParameteriv", 0, GL.DEPTH
    exposed = scope.device["software"] and scope.context.drawable
    return bool(exposed) and not scope.gl.one(*query, GL.FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE)


def start(scope: Scope) -> None:
    """Call it inside `scope.quiet`, as the other functions too."""
    if _disturbs(scope):
        return
    gl = scope.gl
    query = gl.one("glGenQueries", 1)
    gl.errors()
    gl.glBeginQuery(target(scope), query)
    if gl.errors():  # the program has one running
        gl.glDeleteQueries(1, pack(query))
    else:
        scope.tally = query


def stop(scope: Scope) -> Call:
    query, scope.tally = scope.tally, 0
    if query:
        scope.gl.glEndQuery(target(scope))
    call = passed(scope, query)
    scope.gl.glDeleteQueries(1, pack(query))
    return call


def passed(scope: Scope, query: int) -> Call:
    """The call that tells a replay what passed since the last such call; None if not known."""
    count = scope.gl.query_result(query) if query else None
    return "@passed", bool(count) if scope.es and count is not None else count
