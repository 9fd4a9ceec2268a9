"""A snapshot of every object of the current context, and of its state."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..api import Api
from ..rpcap import Keep, Resource
from ..table import enums as GL
from ..table.commands import Call
from ..table.names import CLASSES, Key
from . import buffers, framebuffers, legacy, programs, state, textures, vertices, window
from .shared import Shared, UnfaithfulError
from .surfaces import surface_contents
from .transfer import plain

OUTPUT_KINDS = "buffer", "texture", "renderbuffer", "window"  # those that a GPU can write
# Names are found by asking, so that making objects costs a waiting program nothing. The recorder
# refuses a frame that uses an object beyond the search.
_GAP = 4096
_HIGHEST_NAME = 1 << 22


@dataclass
class Snapshot:
    window: dict[str, int] | None
    resources: dict[Key, Resource] = field(default_factory=dict)
    state: list[Call] = field(default_factory=list)
    client_arrays: bool = False


def _names(gl: Api, kind: str) -> Iterator[int]:
    with gl.temporary(kind, "Gen") as fresh:
        end = min(fresh, _HIGHEST_NAME) + _GAP
    exists, name = getattr(gl, f"glIs{CLASSES[kind][0]}"), 0
    while (name := name + 1) < end:
        if exists(name):
            end = max(end, name + _GAP)
            yield name


def contents(gl: Api, key: Key, surface: dict[str, int] | None, keep: Keep) -> list[Call]:
    """What one output holds."""
    kind, name = key
    gl.glMemoryBarrier(GL.ALL_BARRIER_BITS)
    if kind == "window":
        return window.contents(gl, surface, keep) if surface else []
    if kind == "renderbuffer":
        return surface_contents(gl, textures.renderbuffer_surface(gl, name), keep)
    return (buffers.contents if kind == "buffer" else textures.contents)(gl, name, keep)


def objects(
    gl: Api, shared: Shared, compatibility: bool, surface: dict[str, int] | None, keep: Keep
) -> Snapshot:
    if gl.integer(GL.TRANSFORM_FEEDBACK_ACTIVE):
        raise UnfaithfulError("glBeginTransformFeedback is still active at an end of the frame")
    gl.glMemoryBarrier(GL.ALL_BARRIER_BITS)  # for what shaders have stored
    snapshot = Snapshot(surface)
    found = [buffers.describe(gl, name, keep) for name in _names(gl, "buffer")]
    # A view comes after the texture that it was made from.
    names = [name for name in _names(gl, "texture") if name not in shared.views]
    with plain(gl, "PACK"):
        for name in [*names, *shared.views]:
            target = gl.texture_target(name)
            found.append(textures.describe(gl, name, target, shared.views.get(name), keep))
        for target in GL.TEXTURE_1D, GL.TEXTURE_2D, GL.TEXTURE_3D, GL.TEXTURE_RECTANGLE:
            found.append(textures.describe(gl, 0, target, None, keep))
    found += [textures.describe_renderbuffer(gl, n, keep) for n in _names(gl, "renderbuffer")]
    found += [textures.describe_sampler(gl, name) for name in _names(gl, "sampler")]
    for name, link in list(shared.programs.items()):
        if gl.exists("program", name) and gl.one("glGetProgramiv", name, GL.LINK_STATUS):
            found.append(programs.describe(gl, name, link))
    found += [programs.describe_pipeline(gl, n, shared) for n in _names(gl, "program_pipeline")]
    found += [framebuffers.describe(gl, name) for name in _names(gl, "framebuffer")]
    for name, (calls, fault) in shared.lists.items():
        build = [("glNewList", name, GL.COMPILE), *calls, ("glEndList",)]
        found.append(Resource("display_list", name, build, [], fault))
    for name in 0, *_names(gl, "vertex_array"):
        resource, client = vertices.describe(gl, name, compatibility)
        found.append(resource)
        snapshot.client_arrays |= client
    found += [framebuffers.describe_feedback(gl, n) for n in (0, *_names(gl, "transform_feedback"))]
    if surface:
        found.append(Resource("window", 0, [], window.contents(gl, surface, keep)))
    for resource in found:
        kind, name = resource.key
        if kind in CLASSES and kind != "program" and (label := gl.label(kind, name)):
            resource.build.append(("glObjectLabel", CLASSES[kind][1], name, len(label), label))
        snapshot.resources[resource.key] = resource
    return snapshot


def take(
    gl: Api, shared: Shared, compatibility: bool, size: tuple[int, int], keep: Keep
) -> Snapshot:
    snapshot = objects(gl, shared, compatibility, window.describe(gl, *size), keep)
    snapshot.state = [
        *(legacy.describe(gl) if compatibility else []),
        *(framebuffers.selected_buffers(gl, 0) if snapshot.window else []),
        *state.describe(gl, shared, compatibility),
    ]
    return snapshot
