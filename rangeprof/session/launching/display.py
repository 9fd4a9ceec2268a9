"""Telling whether a program made no context because it had no display to open a window on."""

import atexit
import os
import re
import sys
from typing import Any

from ...engine.channel import Channel

AGENT = f"{__name__}:watch"
_TOOLKITS = rb"libglfw|libSDL|libglut|libQt\dGui|libgtk|libtk|libXrandr|libXinerama"
_PROTOCOLS = rb"|libX11|libxcb|libwayland"  # which the hook loads too, once it has started


def absent() -> bool:
    return not os.environ.get("DISPLAY") and not os.environ.get("WAYLAND_DISPLAY")


def watch(channel: Channel) -> None:
    """Inside a program that has no display, before the other agents."""

    def look(libraries: bytes) -> None:
        with open("/proc/self/maps", "rb") as maps:
            if isinstance(getattr(sys, "last_value", None), ImportError | SyntaxError | NameError):
                channel.send(wanted_window=False)
            elif re.search(libraries, maps.read()):
                channel.send(wanted_window=True)

    look(_TOOLKITS + _PROTOCOLS)
    atexit.register(look, _TOOLKITS)


def was_missed(state: dict[str, Any]) -> bool:
    """From the reports of a program that has ended."""
    return bool(state.get("wanted_window")) and not state.get("context")
