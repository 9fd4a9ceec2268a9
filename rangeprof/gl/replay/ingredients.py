"""Reading what ranges draw, with which shaders and to which targets."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from os.path import basename

from ...engine.layout import Row
from ...model.ingredients import Draw, Ingredients, Shading
from ..api import TEXTURE_BINDINGS, Api
from ..explain.bindings import SAMPLERS
from ..shaders import STAGE_BITS
from ..snapshot.framebuffers import Attachment, attachments
from ..table import enums as GL
from ..table import roles
from ..table.commands import Call, command
from .binder import execute
from .outline import Work
from .player import Player
from .targets import drawn_framebuffer, format_name, image_of

STAGES = {
    getattr(GL, f"{name}_SHADER"): name.lower().replace("tess_", "tessellation ")
    for name in "VERTEX TESS_CONTROL TESS_EVALUATION GEOMETRY FRAGMENT COMPUTE".split()
}
_SIZES = {"count": "vertices", "instancecount": "instances", "drawcount": "draws"}
_GROUPS = "num_groups_x", "num_groups_y", "num_groups_z"
_SCALARS = GL.FLOAT, GL.INT, GL.UNSIGNED_INT, GL.BOOL


def _draw(work: Work, call: Call) -> Draw:
    given = command(call[0]).named(call[1:]) if work.role in (roles.DRAW, roles.DISPATCH) else {}
    counts = ((given.get(key), noun) for key, noun in _SIZES.items())
    sizes = [f"{count:,} {noun}" for count, noun in counts if isinstance(count, int) and count != 1]
    if _GROUPS[0] in given:
        sizes.append("×".join(str(given[axis]) for axis in _GROUPS) + " groups")
    file, line, functions = work.site
    place = f"{basename(file)}:{line}" if file else ""
    return Draw(work.call, ", ".join(sizes), functions[-1] if functions else "", place)


def _image(gl: Api, attachment: Attachment) -> str:
    width, height, internal = image_of(gl, attachment)
    return f"{width}×{height} {format_name(internal)}"


def _target(player: Player, work: Work) -> str:
    gl = player.gl
    framebuffer = drawn_framebuffer(gl, work, player.ops[work.start][1])
    images = (_image(gl, each) for each in attachments(gl, framebuffer)) if framebuffer else ()
    with gl.framebuffer("DRAW", framebuffer):
        samples = gl.integer(GL.SAMPLES)
    return (" + ".join(images) or work.target[1]) + f", {samples} samples" * (samples > 1)


def programs_in_use(gl: Api) -> Iterator[int]:
    if program := gl.integer(GL.CURRENT_PROGRAM):
        yield program
    elif pipeline := gl.integer(GL.PROGRAM_PIPELINE_BINDING):
        stages = (gl.one("glGetProgramPipelineiv", pipeline, stage) for stage in STAGE_BITS)
        yield from dict.fromkeys(filter(None, stages))


def _shading(player: Player, program: int, title: str) -> Shading:
    gl, sources = player.gl, defaultdict[str, str](str)
    serial = next(s for s, linked in player.binder.programs.items() if linked.name == program)
    recipe = next(r for r in player.capture.resources if r.key == ("program", serial)).build[0][2]
    for stage in recipe["stages"]:
        if stage["stage"] in STAGES and "binary" not in stage:
            sources[STAGES[stage["stage"]]] += bytes(stage["source"]).decode(errors="replace")
    found = Shading(title, dict(sources))
    for name, _ in recipe["uniforms"]:
        index = gl.glGetProgramResourceIndex(program, GL.UNIFORM, bytes(name))
        asked = program, 1, index.to_bytes(4, "little"), GL.UNIFORM_TYPE
        kind = gl.one("glGetActiveUniformsiv", *asked)
        if kind in _SCALARS or kind in SAMPLERS:
            value = gl.one("glGetUniformfv", program, gl.glGetUniformLocation(program, bytes(name)))
            label = bytes(name).decode(errors="replace")
            if kind in _SCALARS:
                found.uniforms[label] = value
                continue
            with gl.bound(GL.ACTIVE_TEXTURE, "glActiveTexture", GL.TEXTURE0 + int(value)):
                if texture := gl.integer(TEXTURE_BINDINGS[SAMPLERS[kind]]):
                    found.textures[label] = _image(gl, Attachment(0, "texture", texture))
    return found


def read(player: Player, rows: Sequence[Row]) -> list[Ingredients]:
    """It takes one replay, for however many rows."""
    work, found = player.outline.work, [Ingredients() for _ in rows]
    starts, holders = [each.start for each in work], defaultdict[int, list[int]](list)
    for index, row in enumerate(rows):
        for start, end in row.spans:
            for number in range(bisect_left(starts, start), bisect_left(starts, end)):
                holders[number].append(index)
    seen, step = set[tuple[int, str, object]](), 0
    player.reset()
    for number in sorted(holders):
        each = work[number]
        execute(player.ops[step : each.start])
        step = each.start
        for index in holders[number]:
            found[index].draws.append(_draw(each, player.calls[step]))
            target, program = (index, "target", each.target), (index, "program", each.program)
            if each.target[1] and target not in seen:
                found[index].targets.append(_target(player, each))
            if each.program[1] and program not in seen:
                used = programs_in_use(player.gl)
                found[index].programs += (_shading(player, p, each.program[1]) for p in used)
            seen |= {target, program}
    execute(player.ops[step:])
    return found
