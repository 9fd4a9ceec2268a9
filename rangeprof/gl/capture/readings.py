"""Reading the three parts of a place where calls are made: share group, context and window."""

from collections.abc import Collection
from typing import NamedTuple

from ..rpcap import Keep, Resource
from ..snapshot import context, window
from ..table import enums as GL
from ..table.commands import Call
from . import desktop
from .scope import Scope

Part = object  # a Shared, a Scope, or a window's system and handle
Shape = dict[str, int]  # a window's


class Place(NamedTuple):
    scope: Scope
    drawable: int

    @property
    def window(self) -> Part:
        return self.scope.context.system, self.drawable

    @property
    def parts(self) -> tuple[Part, Part, Part]:
        return self.scope.shared, self.scope, self.window


def place_of(scope: Scope) -> Place:
    return Place(scope, scope.context.drawable)


class Reading(NamedTuple):
    resources: dict[Part, list[Resource]]
    shape: Shape | None
    client_arrays: bool


def read(place: Place, parts: Collection[Part], keep: Keep, shape: Shape | None) -> Reading:
    """Of some parts of the current place. Without a shape, the window is asked for its own."""
    scope, client_arrays = place.scope, False
    found: dict[Part, list[Resource]] = {}
    if scope.shared in parts or place.window in parts:
        with scope.readable() as gl:
            if scope.shared in parts:
                found[scope.shared] = context.shared_objects(gl, scope.shared, keep)
            if place.window in parts:
                shape = shape or window.describe(gl, *scope.context.size())
                held = (
                    [Resource("window", 0, [], window.contents(gl, shape, keep))] if shape else []
                )
                found[place.window] = held
    with scope.quiet():
        if scope.es and shape:
            query = 0, GL.BACK, GL.FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING
            encoding = scope.gl.one("glGetNamedFramebufferAttachmentParameteriv", *query)
            shape = {**shape, "srgb": int(encoding == GL.SRGB)}
        if scope in parts:
            own = context.own_objects(scope.gl, scope.shared, scope.compatibility)
            found[scope], client_arrays = own
    return Reading(found, shape, client_arrays)


def state(scope: Scope, with_default_objects: bool) -> list[Call]:
    gl, legacy = scope.gl, scope.compatibility
    with scope.quiet():
        calls = context.default_objects(gl, legacy) if with_default_objects else []
        calls += context.all_state(gl, scope.shared, legacy, bool(scope.context.drawable))
    return desktop.state(calls) if scope.es else calls


def move(scope: Scope) -> Call:
    """The entry in the log that says whose calls follow, and from what state."""
    return "@move", place_of(scope), state(scope, with_default_objects=True)
