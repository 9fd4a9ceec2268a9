"""The command line, the context and the frame loop that every demo shares."""

import argparse
import itertools
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import moderngl

HEADLESS_FRAMES = 60

Size = tuple[int, int]


class Renderer(Protocol):
    """Draws the frames of one demo."""

    def render(self, frame: int, screen: moderngl.Framebuffer) -> None:
        """Draw frame number `frame` into `screen`."""


RendererFactory = Callable[[moderngl.Context, Size], Renderer]


def positive_int(text: str) -> int:
    """Parse an option that counts something."""
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a positive whole number, got {text!r}")
    return int(text)


def _size(text: str) -> Size:
    width, separator, height = text.partition("x")
    if not separator:
        raise argparse.ArgumentTypeError(f"expected WxH, such as 960x540, got {text!r}")
    return positive_int(width), positive_int(height)


def option_parser(description: str | None) -> argparse.ArgumentParser:
    """Return a parser that holds the options common to all demos."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--headless", action="store_true", help="render offscreen through EGL")
    parser.add_argument(
        "--frames",
        type=positive_int,
        metavar="N",
        help=f"stop after N frames (default: {HEADLESS_FRAMES} offscreen, never in a window)",
    )
    parser.add_argument(
        "--size", type=_size, default="960x540", metavar="WxH", help="default: %(default)s"
    )
    parser.add_argument("--screenshot", type=Path, metavar="FILE.png", help="save the last frame")
    return parser


def run(
    title: str, options: argparse.Namespace, create: RendererFactory, gl_version: int = 330
) -> None:
    """Run a demo in a window if there is a display, and offscreen otherwise."""
    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if has_display and not options.headless:
        _run_in_window(title, options, create, gl_version)
    else:
        _run_offscreen(options, create, gl_version)


def _run_offscreen(options: argparse.Namespace, create: RendererFactory, gl_version: int) -> None:
    # Where ldconfig does not list the libraries, glcontext falls back on the unversioned names,
    # which only -dev packages install.
    egl: dict[str, Any] = {"backend": "egl", "libgl": "libGL.so.1", "libegl": "libEGL.so.1"}
    ctx = moderngl.create_context(require=gl_version, standalone=True, **egl)
    screen = ctx.framebuffer(ctx.texture(options.size, 4))
    renderer = create(ctx, options.size)
    for frame in range(options.frames or HEADLESS_FRAMES):
        renderer.render(frame, screen)
        ctx.finish()
    if options.screenshot:
        _save_screenshot(screen, options.screenshot)


def _run_in_window(
    title: str, options: argparse.Namespace, create: RendererFactory, gl_version: int
) -> None:
    # Importing glfw loads the window system's libraries, which a headless machine may lack.
    import glfw

    if not glfw.init():
        sys.exit("cannot open the display; try --headless")
    try:
        major, minor = divmod(gl_version // 10, 10)
        glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, major)
        glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, minor)
        glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
        glfw.window_hint(glfw.RESIZABLE, False)
        width, height = options.size
        window = glfw.create_window(width, height, title, None, None)
        if not window:
            sys.exit(f"cannot create a window with OpenGL {major}.{minor}; try --headless")
        glfw.make_context_current(window)
        glfw.swap_interval(1)
        glfw.set_input_mode(window, glfw.STICKY_KEYS, True)

        ctx = moderngl.create_context(require=gl_version)
        renderer = create(ctx, ctx.screen.size)
        for frame in itertools.count():
            renderer.render(frame, ctx.screen)
            glfw.poll_events()
            is_last = (
                frame + 1 == options.frames
                or glfw.window_should_close(window)
                or glfw.get_key(window, glfw.KEY_ESCAPE) == glfw.PRESS
            )
            # A swap leaves the back buffer undefined, so the screenshot comes before it.
            if is_last and options.screenshot:
                _save_screenshot(ctx.screen, options.screenshot)
            glfw.swap_buffers(window)
            if is_last:
                break
    finally:
        glfw.terminate()


def _save_screenshot(screen: moderngl.Framebuffer, path: Path) -> None:
    from PIL import Image

    image = Image.frombytes("RGB", screen.size, screen.read(components=3))
    try:
        image.transpose(Image.Transpose.FLIP_TOP_BOTTOM).save(path)
    except (OSError, ValueError) as error:
        sys.exit(f"cannot save {path}: {error}")
