"""Linking captured programs on the replay's driver."""

import ctypes as ct
from typing import Any, NamedTuple

from ...model.errors import cannot
from .. import shaders
from ..api import Api
from ..snapshot.programs import BLOCKS
from ..table import enums as GL
from ..table.names import pack


class Program(NamedTuple):
    name: int
    title: str
    locations: dict[int, int]  # from the capture's to this driver's
    blocks: dict[str, list[int]]  # likewise, under the command that binds that kind of block


def _shader(gl: Api, stage: dict[str, Any]) -> int:
    if "entry" not in stage:
        return shaders.compiled(gl, stage["stage"], bytes(stage["source"]))
    shader: int = gl.glCreateShader(stage["stage"])
    binary, (indices, values) = bytes(stage["binary"]), stage["constants"]
    gl.glShaderBinary(1, pack(shader), stage["format"], binary, len(binary))
    count = min(len(indices), len(values))
    gl.glSpecializeShader(shader, bytes(stage["entry"]), count, pack(*indices), pack(*values))
    return shader


def _link(gl: Api, program: int, recipe: dict[str, Any]) -> str | None:
    first = recipe["stages"][0] if recipe["stages"] else None
    if first and not first["stage"]:
        binary = bytes(first["binary"])
        gl.glProgramBinary(program, first["format"], binary, len(binary))
        linked = gl.one("glGetProgramiv", program, GL.LINK_STATUS)
        return None if linked else "its glProgramBinary belongs to another driver"
    for name, location in recipe["inputs"]:
        if name and location >= 0:
            gl.glBindAttribLocation(program, location, name.removesuffix(b"[0]"))
    for name, location, index in recipe["outputs"]:
        if name and location >= 0 and index >= 0:
            gl.glBindFragDataLocationIndexed(program, location, index, name.removesuffix(b"[0]"))
    if varyings := list(map(bytes, recipe["varyings"])):
        listed = len(varyings), shaders.strings(*varyings), recipe["varying_mode"]
        gl.glTransformFeedbackVaryings(program, *listed)
    return shaders.link(gl, program, [_shader(gl, stage) for stage in recipe["stages"]])


def build(gl: Api, recipe: dict[str, Any]) -> Program:
    program = gl.glCreateProgram()
    gl.glProgramParameteri(program, GL.PROGRAM_SEPARABLE, recipe["separable"])
    if (complaint := _link(gl, program, recipe)) is not None:
        raise cannot("replay-failed", f"cannot link {recipe['title']}: {complaint}")
    locations = {
        location: gl.glGetUniformLocation(program, bytes(name))
        for name, location in recipe["uniforms"]
        if name
    }
    blocks = {
        setter: [
            gl.glGetProgramResourceIndex(program, interface, ct.c_char_p(name)) if name else index
            for index, name in enumerate(recipe[key])
        ]
        for key, (interface, setter) in BLOCKS.items()
    }
    return Program(program, str(recipe["title"]), locations, blocks)
