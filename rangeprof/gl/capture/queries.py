"""Translating what depends on the program's queries, which a replay does not run."""

from typing import TYPE_CHECKING

from ..snapshot import buffers
from ..snapshot.shared import UnfaithfulError
from ..table import enums as GL
from ..table import names
from ..table.commands import Call, Command
from .scope import Run

if TYPE_CHECKING:
    from .translate import Translator


def draw_feedback(translator: "Translator", command: Command, args: Call, run: Run) -> list[Call]:
    """Its count may come from an earlier frame and cannot be asked for, so it is counted."""
    gl, target = translator.gl, GL.VERTICES_SUBMITTED
    with translator.scope.quiet():
        if gl.maybe(1, "glGetQueryiv", target, GL.CURRENT_QUERY) != [0]:
            raise UnfaithfulError(f"{command.name} draws a count that cannot be found out")
        query = gl.one("glGenQueries", 1)
        gl.glBeginQuery(target, query)
    run()
    with translator.scope.quiet():
        gl.glEndQuery(target)
        total = gl.query_result(query)
        gl.glDeleteQueries(1, names.pack(query))
    assert total is not None
    instances = command.named(args).get("instancecount", 1)
    return [("glDrawArraysInstanced", args[0], 0, total // max(1, instances), instances)]


def condition(translator: "Translator", command: Command, args: Call, run: Run) -> list[Call]:
    """The program's queries are not replayed, so a condition is recorded as its outcome."""
    query, mode = args
    with translator.scope.quiet():
        result = translator.gl.query_result(query)
    inverted = GL.QUERY_WAIT_INVERTED <= mode <= GL.QUERY_BY_REGION_NO_WAIT_INVERTED
    translator.open.add("ConditionalRender")
    return [("@condition", result is None or bool(result) != inverted)]


def query(translator: "Translator", command: Command, args: Call, run: Run) -> list[Call]:
    run()
    if "Query" in command.name:
        with translator.scope.quiet():
            buffer = translator.scope.object_of(command, args, "buffer", GL.QUERY_BUFFER_BINDING)
            if buffer:
                offset, size = args[-1] or 0, 8 if "64" in command.name else 4
                result = bytes(buffers.read(translator.gl, buffer, offset, size))
                return [("@fill", buffer, offset, result)]
    return [("@wait",)]
