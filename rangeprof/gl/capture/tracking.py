"""Keeping what a snapshot needs and cannot ask for: shaders, display lists and views' parents."""

import ctypes as ct
import os
from typing import Any

from ..table import enums as GL
from ..table.commands import Call
from ..table.names import unpack
from . import sites
from .scope import Compiling, Run, Scope

OBJECT_COMMANDS = "glNewList", "glEndList", "glDeleteLists", "glTextureView", "glDeleteTextures"


def _source(scope: Scope, shader: int) -> dict[str, Any]:
    gl = scope.gl
    size = gl.one("glGetShaderiv", shader, GL.SHADER_SOURCE_LENGTH)
    source = gl.text("glGetShaderSource", shader, size=size)
    return {"stage": gl.one("glGetShaderiv", shader, GL.SHADER_TYPE), "source": source}


def _array(kind: Any, address: int | None, count: int) -> list[Any]:
    return list((kind * count).from_address(address)) if address and count > 0 else []


def title(program: int) -> str:
    """What a program that has just been linked goes by."""
    file, line, _ = sites.caller()
    return f"program {program}" + f" ({os.path.basename(file)}:{line})" * bool(file)


def program(scope: Scope, name: str, args: Call, run: Run) -> int | None:
    """Note a command of the PROGRAM role. Returns the program, if it has linked one."""
    gl, shaders, result = scope.gl, scope.shared.shaders, run()
    if name == "glCompileShader":
        if gl.glIsShader(args[0]):
            shaders[args[0]] = _source(scope, args[0])
        return None
    if name == "glShaderBinary":
        binary = {"format": args[2], "binary": ct.string_at(args[3], args[4])}
        for shader in filter(gl.glIsShader, _array(ct.c_uint32, args[1], args[0])):
            shaders[shader] = {**_source(scope, shader), **binary}
        return None
    if name == "glSpecializeShader":
        constants = [_array(ct.c_uint32, address, args[2]) for address in args[3:]]
        entry = {"entry": ct.string_at(args[1]), "constants": constants}
        shaders[args[0]] = {**shaders.get(args[0], {}), **entry}
        return None

    linked: int = result if name == "glCreateShaderProgramv" else args[0]
    if not gl.glIsProgram(linked) or not gl.one("glGetProgramiv", linked, GL.LINK_STATUS):
        return None
    if name == "glCreateShaderProgramv":
        stages = [{"stage": args[0], "source": b"".join(_array(ct.c_char_p, args[2], args[1]))}]
    elif name == "glProgramBinary":
        stages = [{"stage": 0, "format": args[1], "binary": ct.string_at(args[2], args[3])}]
    else:
        attached = (ct.c_uint32 * gl.one("glGetProgramiv", linked, GL.ATTACHED_SHADERS))()
        gl.glGetAttachedShaders(linked, len(attached), None, attached)
        stages = [shaders.get(shader) or _source(scope, shader) for shader in attached]
    scope.shared.linked(linked, stages, title(linked))
    return linked


def objects(scope: Scope, name: str, args: Call, run: Run) -> None:
    """Note one of the OBJECT_COMMANDS."""
    shared = scope.shared
    run()
    if name == "glNewList":
        if scope.compatibility and not scope.compiling and scope.gl.integer(GL.LIST_INDEX):
            scope.compiling = Compiling(args[0], args[1] == GL.COMPILE_AND_EXECUTE)
    elif name == "glEndList" and scope.compiling:
        shared.lists[scope.compiling.name] = scope.compiling.calls, scope.compiling.fault
        scope.compiling = None
    elif name == "glDeleteLists":
        for each in [n for n in shared.lists if args[0] <= n < args[0] + args[1]]:
            del shared.lists[each]
    elif name == "glTextureView" and scope.gl.glIsTexture(args[0]):
        shared.views[args[0]] = args[2]
    elif name == "glDeleteTextures" and shared.views:
        gone = set(unpack(ct.string_at(args[1], 4 * max(0, args[0]))))
        shared.views = {v: p for v, p in shared.views.items() if not {v, p} & gone}
