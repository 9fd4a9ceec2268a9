"""Digests of what each stretch of work wrote, by which a replay that differs is located."""

from typing import Any

from ..rpcap import Data, checksum, fingerprint
from ..snapshot import context
from ..snapshot.framebuffers import attachments
from ..snapshot.surfaces import indexed_binding
from ..table import enums as GL
from ..table.commands import Call
from ..table.names import Key
from .readings import Shape
from .scope import Scope

_MOST_PROBES, _MOST_BYTES = 48, 192 << 20  # in a frame, past which only its end is compared


def written(scope: Scope, dispatched: bool) -> list[Key]:
    """What the last work is likely to have written. Call it inside `scope.quiet`."""
    gl, found = scope.gl, list[Key]()
    if dispatched:
        for index in range(gl.integer(GL.MAX_SHADER_STORAGE_BUFFER_BINDINGS)):
            found.append(("buffer", indexed_binding(gl, "SHADER_STORAGE_BUFFER", index)[0]))
        for index in range(gl.integer(GL.MAX_IMAGE_UNITS)):
            found.append(("texture", gl.one("glGetIntegeri_v", GL.IMAGE_BINDING_NAME, index)))
    elif framebuffer := gl.integer(GL.DRAW_FRAMEBUFFER_BINDING):
        found += [(each.kind, each.name) for each in attachments(gl, framebuffer)]
    else:
        return [("window", 0)]
    return [key for key in dict.fromkeys(found) if key[1]]


class Probes:
    def __init__(self) -> None:
        self.owed = False  # there has been work since the last one
        self._count = self._bytes = 0

    @property
    def spent(self) -> bool:
        return self._count >= _MOST_PROBES or self._bytes >= _MOST_BYTES

    def take(self, scope: Scope, shape: Shape | None, dispatched: bool) -> list[Call]:
        """Samples are left out: reading them takes a dispatch, which the program could count."""
        self.owed = False
        self._count += 1
        with scope.quiet():
            if not dispatched and scope.gl.integer(GL.SAMPLES):
                return []
            keys = written(scope, dispatched)
        with scope.readable() as gl:
            found = [(key, context.contents(gl, key, shape, self._digest)) for key in keys]
        return [("@probe", [("@check", *key, checksum(key[0], held)) for key, held in found])]

    def _digest(self, memory: Any) -> Data:
        self._bytes += len(memory)
        return fingerprint(memory)
