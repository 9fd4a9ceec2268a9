"""The program that plays a trace."""

import ctypes as ct
import sys
from collections.abc import Iterable
from functools import cache

from ...engine.channel import Channel
from ...model.errors import CannotMeasureError, cannot, located
from ..table import commands, roles
from ..table import enums as GL
from . import stream
from .calls import Calls, Play, write_mapped
from .contexts import Contexts
from .events import Parser, Traced
from .stream import TraceError

_OTHER_SYSTEMS = {"wgl": "WGL", "CGL": "CGL", "Direct3D": "Direct3D", "D3D": "Direct3D"}


def _play(calls: Iterable[Traced], channel: Channel) -> None:
    contexts, known = Contexts(lambda text: channel.send(remark=text)), set(commands.names())

    @cache
    def player(name: str) -> tuple[Play | None, bool]:
        return opengl().player(name), roles.role(name) == roles.DRAW

    opengl = cache(lambda: Calls(contexts.gl))
    for call in calls:
        name, args, result, thread = call
        if name not in known and name != "memcpy":
            for prefix in filter(name.startswith, _OTHER_SYSTEMS):
                raise cannot("unsupported-api", f"a trace of {_OTHER_SYSTEMS[prefix]}")
            contexts.play(call)
            if channel.said.get("settled"):
                return
        elif context := contexts.enter(thread):
            objects = context.objects
            if name == "memcpy":
                write_mapped(objects, *args[:2])
                continue
            play, draws = player(name)
            if name == "glViewport":
                objects.viewport = tuple(args)
                contexts.viewport(thread, *args[2:])
            elif (
                draws and objects.viewport and not contexts.gl.integer(GL.DRAW_FRAMEBUFFER_BINDING)
            ):
                contexts.drawing(thread, *objects.viewport)
            if play:
                play(context, args, result)


def play(path: str) -> None:
    channel = Channel.own
    try:
        with open(path, "rb") as file:
            stream.check_whole(file)
            parser = Parser(stream.chunks(file))
            _play(parser, channel)
        if not parser.cut_short:
            return
        raise TraceError("is cut short")
    except CannotMeasureError as error:
        channel.send(outcome=error.reason, settled=True)
    except TraceError as error:
        channel.send(input_error=f"{path} {error}", settled=True)
    except (ct.ArgumentError, ArithmeticError, LookupError, TypeError, ValueError) as error:
        channel.send(input_error=f"{path} has a call that cannot be played: {located(error)}")
    sys.last_value = None  # as after an uncaught exception, what is left of a frame is dropped
