"""Snapshots of the current context: its share group's objects, its own, and its state."""

import ctypes as ct
from collections.abc import Iterator

from ..api import TEXTURE_BINDINGS, Api
from ..rpcap import Keep, Resource
from ..table import enums as GL
from ..table.commands import Call
from ..table.names import CLASSES, Key
from . import buffers, framebuffers, legacy, programs, state, textures, vertices, window
from .shared import Shared, UnfaithfulError
from .surfaces import surface_contents
from .transfer import Scratch, plain

OUTPUT_KINDS = "buffer", "texture", "renderbuffer", "window"  # those that a GPU can write
# Names are found by asking, so that making objects costs a waiting program nothing. The recorder
# refuses a frame that uses an object beyond the search.
_GAP = 4096
_HIGHEST_NAME = 1 << 22
_BARE_TEST = ct.PYFUNCTYPE(ct.c_uint8)  # without argument types, ctypes calls three times as fast


def existing(gl: Api, kind: str) -> Iterator[int]:
    with gl.temporary(kind, "Gen") as fresh:
        end = min(fresh, _HIGHEST_NAME) + _GAP
    exists, start = _BARE_TEST(gl.address(f"glIs{CLASSES[kind][0]}")), 1
    while start < end:
        found = list(filter(exists, range(start, end)))
        yield from found
        start, end = end, max(found, default=0) + _GAP


def contents(gl: Api, key: Key, surface: dict[str, int] | None, keep: Keep) -> list[Call]:
    """What one output holds."""
    kind, name = key
    gl.glMemoryBarrier(GL.ALL_BARRIER_BITS)
    if kind == "window":
        return window.contents(gl, surface, keep) if surface else []
    if kind == "renderbuffer":
        return surface_contents(gl, textures.renderbuffer_surface(gl, name), keep)
    return (buffers.contents if kind == "buffer" else textures.contents)(gl, name, keep)


def _labelled(gl: Api, resources: list[Resource]) -> list[Resource]:
    for kind, name, build, *_ in resources:
        if kind in CLASSES and kind != "program" and (label := gl.label(kind, name)):
            build.append(("glObjectLabel", CLASSES[kind][1], name, len(label), label))
    return resources


def shared_objects(gl: Api, shared: Shared, keep: Keep) -> list[Resource]:
    gl.glMemoryBarrier(GL.ALL_BARRIER_BITS)  # for what shaders have stored
    found = [buffers.describe(gl, name, keep) for name in existing(gl, "buffer")]
    # A view comes after the texture that it was made from.
    names = [name for name in existing(gl, "texture") if name not in shared.views]
    scratch = Scratch()
    with plain(gl, "PACK"):
        for name in [*names, *shared.views]:
            if (target := gl.texture_target(name)) in TEXTURE_BINDINGS:
                parent = shared.views.get(name)
                found.append(textures.describe(gl, name, target, parent, keep, scratch))
            else:
                found.append(
                    Resource("texture", name, [], [], f"texture {name} is an external one")
                )
        for target in GL.TEXTURE_1D, GL.TEXTURE_2D, GL.TEXTURE_3D, GL.TEXTURE_RECTANGLE:
            found.append(textures.describe(gl, 0, target, None, keep, scratch))
    found += [textures.describe_renderbuffer(gl, n, keep) for n in existing(gl, "renderbuffer")]
    found += [textures.describe_sampler(gl, name) for name in existing(gl, "sampler")]
    for name, link in list(shared.programs.items()):
        if gl.exists("program", name) and gl.one("glGetProgramiv", name, GL.LINK_STATUS):
            found.append(programs.describe(gl, name, link))
    for name, (calls, fault) in list(shared.lists.items()):
        build = [("glNewList", name, GL.COMPILE), *calls, ("glEndList",)]
        found.append(Resource("display_list", name, build, [], fault))
    return _labelled(gl, found)


def own_objects(gl: Api, shared: Shared, compatibility: bool) -> tuple[list[Resource], bool]:
    """Those that contexts never share. Also whether a vertex array lies in client memory."""
    if gl.integer(GL.TRANSFORM_FEEDBACK_ACTIVE):
        raise UnfaithfulError("glBeginTransformFeedback is still active at an end of the frame")
    arrays = [vertices.describe(gl, n, compatibility) for n in (0, *existing(gl, "vertex_array"))]
    found = [
        *(programs.describe_pipeline(gl, n, shared) for n in existing(gl, "program_pipeline")),
        *(framebuffers.describe(gl, name) for name in existing(gl, "framebuffer")),
        *(resource for resource, _ in arrays),
        *(framebuffers.describe_feedback(gl, n) for n in (0, *existing(gl, "transform_feedback"))),
    ]
    return _labelled(gl, found), any(client for _, client in arrays)


def default_objects(gl: Api, compatibility: bool) -> list[Call]:
    """A replay has one of each, which the frame's contexts take turns in."""
    arrays, _ = vertices.describe(gl, 0, compatibility)
    feedback = framebuffers.describe_feedback(gl, 0)
    return [*arrays.build, *feedback.build]


def all_state(gl: Api, shared: Shared, compatibility: bool, has_window: bool) -> list[Call]:
    return [
        *(legacy.describe(gl) if compatibility else legacy.ABSENT),
        *(framebuffers.selected_buffers(gl, 0) if has_window else []),
        *state.describe(gl, shared, compatibility),
    ]
