"""Programs, with the names behind their locations, so that any driver can link them again."""

from collections.abc import Iterator
from typing import Any

from ..api import Api
from ..rpcap import Resource
from ..shaders import STAGE_BITS
from ..table import enums as GL
from ..table.commands import Call
from ..table.names import pack
from .reading import fitted
from .shared import Link, Shared


def _uniform_types() -> dict[int, tuple[str, str, int]]:
    """For each type, the ends of its setter's and getter's names and its number of components."""
    types = {}
    scalars = {"FLOAT": "f", "DOUBLE": "d", "INT": "i", "BOOL": "i", "UNSIGNED_INT": "ui"}
    for scalar, code in scalars.items():
        for size in range(1, 5):
            name = scalar if size == 1 else f"{scalar}_VEC{size}"
            types[getattr(GL, name)] = f"{size}{code}v", f"{code}v", size
            for rows in range(2, 5) if size > 1 and code in "fd" else ():
                shape = str(size) if rows == size else f"{size}x{rows}"
                types[getattr(GL, f"{scalar}_MAT{shape}")] = (
                    f"Matrix{shape}{code}v",
                    f"{code}v",
                    size * rows,
                )
    return types


_TYPES = _uniform_types()
_OPAQUE = "1iv", "iv", 1  # samplers and images hold a unit
_WIDE_INTEGERS = {0x140E, 0x140F, *range(0x8FE9, 0x8FEC), *range(0x8FF5, 0x8FF8)}
# For each kind of block: its interface, and the command that binds one.
BLOCKS = {
    "uniform_blocks": (GL.UNIFORM_BLOCK, "glUniformBlockBinding"),
    "storage_blocks": (GL.SHADER_STORAGE_BLOCK, "glShaderStorageBlockBinding"),
}


def resources(gl: Api, program: int, interface: int, *properties: int) -> Iterator[Any]:
    """The name and properties of each active resource."""
    asked = len(properties), pack(*properties), len(properties), None
    for index in range(gl.one("glGetProgramInterfaceiv", program, interface, GL.ACTIVE_RESOURCES)):
        place = program, interface, index
        values = gl.many(len(properties), "glGetProgramResourceiv", *place, *asked)
        yield gl.text("glGetProgramResourceName", *place, size=1024), *values


def _uniforms(gl: Api, program: int) -> Iterator[tuple[bytes, int, int]]:
    """The name, location and type of each element of the default block."""
    properties = GL.LOCATION, GL.TYPE, GL.ARRAY_SIZE
    for name, location, kind, length in resources(gl, program, GL.UNIFORM, *properties):
        if location >= 0:
            yield name, location, kind
            for i in range(1, length):
                element = name and b"%s[%d]" % (name.removesuffix(b"[0]"), i)
                # SPIR-V keeps no names, and gives an array consecutive locations.
                at = gl.glGetUniformLocation(program, element) if name else location + i
                yield element, at, kind


def describe(gl: Api, program: int, link: Link) -> Resource:
    serial, fault = link.serial, ""
    uniforms = list(_uniforms(gl, program))
    contents: list[Call] = []
    for name, location, kind in uniforms:
        if kind in _WIDE_INTEGERS:
            fault = f"glUniform*i64 would be needed for {name.decode(errors='replace')}"
        setter, getter, count = _TYPES.get(kind, _OPAQUE)
        head = serial, location, 1, *[0] * setter.startswith("Matrix")
        values = gl.many(count, f"glGetUniform{getter}", program, location)
        contents.append(fitted(f"glProgramUniform{setter}", head, values))
    varyings = resources(gl, program, GL.TRANSFORM_FEEDBACK_VARYING, GL.TYPE)
    outputs = resources(gl, program, GL.PROGRAM_OUTPUT, GL.LOCATION, GL.LOCATION_INDEX)
    recipe: dict[str, Any] = {
        "title": link.title,
        "stages": link.stages,
        "separable": gl.one("glGetProgramiv", program, GL.PROGRAM_SEPARABLE),
        "varyings": [name for name, _ in varyings],
        "varying_mode": gl.one("glGetProgramiv", program, GL.TRANSFORM_FEEDBACK_BUFFER_MODE),
        "inputs": list(resources(gl, program, GL.PROGRAM_INPUT, GL.LOCATION)),
        "outputs": list(outputs),
        "uniforms": [(name, location) for name, location, _ in uniforms],
    }
    for key, (interface, setter) in BLOCKS.items():
        blocks = list(resources(gl, program, interface, GL.BUFFER_BINDING))
        recipe[key] = [name for name, _ in blocks]
        contents += [(setter, serial, index, binding) for index, (_, binding) in enumerate(blocks)]
    build: list[Call] = [("@program", serial, recipe)]
    if label := gl.label("program", program):
        build.append(("glObjectLabel", GL.PROGRAM, serial, len(label), label))
    return Resource("program", serial, build, contents, fault)


def describe_pipeline(gl: Api, pipeline: int, shared: Shared) -> Resource:
    def get(pname: int) -> int:
        return shared.serial(gl.one("glGetProgramPipelineiv", pipeline, pname))

    build: list[Call] = [("glCreateProgramPipelines", 1, pack(pipeline))]
    for stage, bit in STAGE_BITS.items():
        if program := get(stage):
            build.append(("glUseProgramStages", pipeline, bit, program))
    build.append(("glActiveShaderProgram", pipeline, get(GL.ACTIVE_PROGRAM)))
    return Resource("program_pipeline", pipeline, build, [])
