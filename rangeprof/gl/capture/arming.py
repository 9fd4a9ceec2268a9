"""Which commands have to be hooked at a given moment. All others cost the program nothing."""

from collections.abc import Collection
from functools import cache

from ..table import commands, roles
from .ends import MAPS, UNMAPS
from .frames import Frames
from .scope import Scope
from .tally import PROGRAMS_QUERIES

# These begin something that a snapshot could not be taken in the middle of.
OPENERS = (
    "glBeginTransformFeedback",
    "glBeginConditionalRender",
    "glPushAttrib",
    "glPushClientAttrib",
)
RETARGETS = "glBindFramebuffer", "glFramebufferTexture", "glFramebufferTexture2D"
# Each layer is a set of roles and commands.
_LAYERS = {
    "objects": {roles.PROGRAM, "glNewList", "glEndList", "glDeleteLists", "glTextureView"},
    "work": set(roles.PRODUCTIVE),
    "ends": {roles.READBACK, "glFinish", *MAPS, *UNMAPS},
    "flush": {"glFlush"},
    "openers": set(OPENERS),
    "tally": set(PROGRAMS_QUERIES),
    "groups": {roles.MARKER},
    "errors": {"glGetError"},
    "views": {"glDeleteTextures"},
    "all": {*roles.WORK, roles.STATE, roles.MARKER, roles.QUERY, roles.REFUSED, "glGetError"},
}


@cache
def _commands(layers: tuple[str, ...]) -> frozenset[str]:
    wanted = set().union(*(_LAYERS[layer] for layer in layers))
    return frozenset(
        name for name in commands.names() if {roles.role(name), commands.canonical(name)} & wanted
    )


def armed(
    frames: Frames, scopes: Collection[Scope], current: Scope | None, worked: bool
) -> frozenset[str]:
    """`worked` says whether the frame has had its first work, after which no more is looked for."""
    due, flushes = frames.due, any(scope.single_buffered for scope in scopes)
    needed = {
        "objects": True,
        "work": due
        or ((frames.watches_work or flushes) and not worked)
        or (current and current.new),
        "openers": due,
        "flush": flushes and worked,
        "ends": frames.readbacks and worked,
        # Groups are followed in the first frame and in the one before the wanted one, and for as
        # long as any stays open between frames. Their names cannot be asked for.
        "groups": not frames.leading.count
        or any(scope.groups for scope in scopes)
        or any(frames.wants(rule, 2) for rule in frames.rules),
        "views": any(scope.shared.views for scope in scopes),
        "all": frames.takes or any(r.count for r in due) or any(s.compiling for s in scopes),
    }
    layers = [] if frames.settled else [layer for layer, on in needed.items() if on]
    layers += ["errors"] * any(scope.errors for scope in scopes)
    layers += ["tally"] * bool(due or frames.takes or any(scope.tally for scope in scopes))
    return _commands(tuple(layers))
