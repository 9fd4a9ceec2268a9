"""Building programs, and the profiler's own GLSL."""

import ctypes as ct
import os
from collections.abc import Iterator
from contextlib import contextmanager

from ..model.errors import cannot
from .api import Api
from .table import enums as GL

_FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "shaders")
_STAGES = {"vert": GL.VERTEX_SHADER, "frag": GL.FRAGMENT_SHADER, "comp": GL.COMPUTE_SHADER}


def strings(*texts: bytes) -> "ct.Array[ct.c_char_p]":
    return (ct.c_char_p * len(texts))(*texts)


def compiled(gl: Api, stage: int, source: bytes) -> int:
    shader: int = gl.glCreateShader(stage)
    gl.glShaderSource(shader, 1, strings(source), None)
    gl.glCompileShader(shader)
    return shader


def link(gl: Api, program: int, shaders: list[int]) -> str | None:
    """Link and release the shaders. Returns the driver's complaint, if it fails."""
    for shader in shaders:
        gl.glAttachShader(program, shader)
        gl.glDeleteShader(shader)
    gl.glLinkProgram(program)
    if gl.one("glGetProgramiv", program, GL.LINK_STATUS):
        return None
    logs = [gl.text("glGetShaderInfoLog", shader, size=400) for shader in shaders]
    logs.append(gl.text("glGetProgramInfoLog", program, size=400))
    return " ".join(b" ".join(logs).decode(errors="replace").split())


def own_program(gl: Api, *files: str, defines: str = "") -> int:
    shaders = []
    for file in files:
        with open(os.path.join(_FOLDER, file), "rb") as stream:
            version, body = stream.readline(), stream.read()
        shaders.append(compiled(gl, _STAGES[file[-4:]], version + defines.encode() + body))
    program: int = gl.glCreateProgram()
    if (complaint := link(gl, program, shaders)) is not None:
        gl.glDeleteProgram(program)
        raise cannot("missing-extension", f"what {files[-1]} needs ({complaint})")
    return program


def subroutines(gl: Api) -> dict[int, list[int]]:
    """Each stage's choice of subroutines, which glUseProgram drops."""
    chosen = {}
    current, pipeline = gl.integer(GL.CURRENT_PROGRAM), gl.integer(GL.PROGRAM_PIPELINE_BINDING)
    for stage in STAGE_BITS if current or pipeline else ():
        program = current or gl.one("glGetProgramPipelineiv", pipeline, stage)
        count = program and gl.maybe(
            1, "glGetProgramStageiv", program, stage, _SUBROUTINE_LOCATIONS
        )
        if count and count[0]:
            chosen[stage] = [gl.one("glGetUniformSubroutineuiv", stage, i) for i in range(*count)]
    return chosen


@contextmanager
def using(gl: Api, program: int) -> Iterator[None]:
    chosen = subroutines(gl)
    with gl.bound(GL.CURRENT_PROGRAM, "glUseProgram", program):
        yield
    for stage, indices in chosen.items():
        gl.glUniformSubroutinesuiv(stage, len(indices), (ct.c_uint32 * len(indices))(*indices))


_SUBROUTINE_LOCATIONS = GL.ACTIVE_SUBROUTINE_UNIFORM_LOCATIONS
STAGE_BITS = {
    getattr(GL, f"{stage}_SHADER"): getattr(GL, f"{stage}_SHADER_BIT")
    for stage in ("VERTEX", "TESS_CONTROL", "TESS_EVALUATION", "GEOMETRY", "FRAGMENT", "COMPUTE")
}
