"""Which arguments are names of objects, and how each class of object is made and unmade."""

from array import array
from collections.abc import Iterator, Sequence
from functools import cache

from . import enums as GL
from .commands import Call, Command
from .commands import command as lookup

# Each class: the stem of its glGen*, glDelete* and glIs*, and its glObjectLabel identifier.
CLASSES = {
    "buffer": ("Buffer", GL.BUFFER),
    "texture": ("Texture", GL.TEXTURE),
    "renderbuffer": ("Renderbuffer", GL.RENDERBUFFER),
    "sampler": ("Sampler", GL.SAMPLER),
    "program": ("Program", GL.PROGRAM),
    "program_pipeline": ("ProgramPipeline", GL.PROGRAM_PIPELINE),
    "framebuffer": ("Framebuffer", GL.FRAMEBUFFER),
    "vertex_array": ("VertexArray", GL.VERTEX_ARRAY),
    "transform_feedback": ("TransformFeedback", GL.TRANSFORM_FEEDBACK),
}
UNSHARED = "program_pipeline", "framebuffer", "vertex_array", "transform_feedback"
BY_IDENTIFIER = {identifier: kind for kind, (_, identifier) in CLASSES.items()}
_ARRAYS = {kind: f"{stem}s" for kind, (stem, _) in CLASSES.items() if kind != "program"}
MAKERS = {f"gl{verb}{stem}": kind for kind, stem in _ARRAYS.items() for verb in ("Gen", "Create")}
DELETERS = {f"glDelete{stem}": kind for kind, stem in _ARRAYS.items()}

Key = tuple[str, int]  # a class and a name


@cache
def _marked(command: Command) -> tuple[tuple[int, str], ...]:
    return tuple((i, p.kind) for i, p in enumerate(command.parameters) if p.kind in CLASSES)


def takes_names(command: Command) -> bool:
    return bool(_marked(command)) or command.name in ("glCopyImageSubData", "glObjectLabel")


def name_arguments(command: Command, args: Call) -> tuple[tuple[int, str], ...]:
    """The index and class of each argument that is a name, or an array of them."""
    if command.name == "glCopyImageSubData":  # the registry leaves out what a neighbour decides
        return tuple(
            (i, "renderbuffer" if args[i + 1] == GL.RENDERBUFFER else "texture") for i in (0, 6)
        )
    if command.name == "glObjectLabel":
        return ((1, BY_IDENTIFIER[args[0]]),) if args[0] in BY_IDENTIFIER else ()
    return _marked(command)


def unpack(names: bytes | None) -> list[int]:
    return array("I", names or b"").tolist()


def pack(*names: int) -> bytes:
    return array("I", names).tobytes()


def references(command: Command, args: Call) -> Iterator[Key]:
    """The objects that a recorded call names."""
    for index, kind in name_arguments(command, args):
        value = args[index]
        for name in [value] if isinstance(value, int) else unpack(value):
            if name:
                yield kind, name


def all_references(calls: Sequence[Call]) -> set[Key]:
    """The objects that some calls use. Deleting one is no use of it."""
    used = {call[0] for call in calls} - DELETERS.keys()
    naming = {name for name in used if name[0] != "@" and takes_names(lookup(name))}
    found = {
        key for call in calls if call[0] in naming for key in references(lookup(call[0]), call[1:])
    }
    switches = (call for call in calls if call[0] == "@switch") if "@switch" in used else ()
    return found.union(*(all_references(call[2]) for call in switches))
