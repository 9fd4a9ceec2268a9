"""A trace's EGL and GLX calls, carried out with headless contexts and pbuffers."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ...model.errors import cannot
from ..api import Api
from ..hook import guests
from ..replay import egl
from ..replay.windows import pbuffer
from .events import Traced
from .objects import Objects

_NONE, _ES_API, _DESKTOP_API, _COLORSPACE, _SRGB = 0x3038, 0x30A0, 0x30A2, 0x309D, 0x3089
_MAJOR, _MINOR, _PROFILE, _CORE, _COMPATIBILITY = 0x3098, 0x30FB, 0x30FD, 1, 2
_GLX_AS_EGL = {0x2091: _MAJOR, 0x2092: _MINOR, 0x9126: _PROFILE}
_GLX_ES_PROFILE = 4
_GLX_FLAGS = 1, 4, 5, 6  # in glXChooseVisual, these have no value
_PARTS = {
    **{0x3021: "alpha", 0x3025: "depth", 0x3026: "stencil", 0x3031: "samples"},
    **{11: "alpha", 12: "depth", 13: "stencil", 100001: "samples"},
}
_USUAL = {"red": 8, "green": 8, "blue": 8, "alpha": 8, "depth": 24, "stencil": 8, "samples": 0}
_MOST_SIDE = 16384


@dataclass(eq=False)
class Context:
    handle: int
    config: int
    es: bool
    objects: Objects


@dataclass(eq=False)
class _Drawable:
    srgb: bool = False
    size: tuple[int, int] = (0, 0)
    surface: int = 0
    exact: bool = False  # the trace has told its size
    drawn: tuple[int, int] = (0, 0)  # how far this frame's viewports reach, if from the corner
    filled: bool = False  # some frame's have reached just as far as its size


@dataclass
class _Thread:
    es: bool = True  # EGL's bound API
    context: Context | None = None
    drawable: _Drawable | None = None


@dataclass
class _Configs:
    """What the trace tells of each config and visual."""

    parts: dict[Any, dict[str, int]] = field(default_factory=lambda: defaultdict(dict))

    def of(self, config: Any) -> dict[str, int]:
        return self.parts[config[0][1] if isinstance(config, list) else config]  # a visual's id

    def chosen(self, wanted: list[int] | None, configs: list[Any] | None) -> None:
        least = {_PARTS[k]: v for k, v in _pairs(wanted).items() if k in _PARTS and v > 0}
        for config in configs or ():
            self.of(config).update(least | self.of(config))


def _larger(one: tuple[int, int], other: tuple[int, int]) -> tuple[int, int]:
    return max(one[0], other[0]), max(one[1], other[1])


def _pairs(attributes: list[int] | None) -> dict[int, int]:
    return dict(zip(*[iter(attributes or ())] * 2, strict=False))


class Contexts:
    """The trace's threads take turns on this one."""

    def __init__(self, warn: Callable[[str], object]) -> None:
        self.gl: Api
        self._warn = warn
        self._display = 0
        self._configs, self._own_configs = _Configs(), dict[tuple[int, ...], int]()
        self._contexts: dict[int, Context] = {}
        self._drawables: dict[int, _Drawable] = defaultdict(_Drawable)
        self._threads: dict[int, _Thread] = defaultdict(_Thread)
        self._current: tuple[int, int] = (0, 0)

    def enter(self, thread: int) -> Context | None:
        """Make that thread's context current, if it has one."""
        context, drawable = self._threads[thread].context, self._threads[thread].drawable
        if (
            context
            and (wanted := (drawable.surface if drawable else 0, context.handle)) != self._current
        ):
            self._current = surface, handle = wanted
            guests.call("egl", "BindAPI", _ES_API if context.es else _DESKTOP_API)
            if not guests.call("egl", "MakeCurrent", self._display, surface, surface, handle) & 1:
                raise cannot("replay-failed", "cannot make a context of the trace current")
        return context

    def _resize(self, thread: int, drawable: _Drawable, size: tuple[int, int]) -> None:
        context = self._threads[thread].context
        if context and drawable is self._threads[thread].drawable and max(size) <= _MOST_SIDE:
            drawable.size = size = max(size[0], 1), max(size[1], 1)
            drawable.surface = pbuffer(self._display, context.config, *size, drawable.srgb)
            self.enter(thread)

    def viewport(self, thread: int, width: int, height: int) -> None:
        """apitrace adds one with a drawable's size when that is first made current."""
        if (drawable := self._threads[thread].drawable) and not drawable.surface:
            self._resize(thread, drawable, (width, height))

    def drawing(self, thread: int, x: int, y: int, width: int, height: int) -> None:
        """A trace does not tell of a window's resizing, so that is told from the viewports."""
        drawable = self._threads[thread].drawable
        if not drawable or drawable.exact:
            return
        if x or y:
            drawable.drawn = _larger(drawable.drawn, drawable.size)
            return
        drawable.drawn = _larger(drawable.drawn, (width, height))
        if (size := _larger(drawable.size, (width, height))) != drawable.size:
            self._guess(thread, drawable, size)

    def _guess(self, thread: int, drawable: _Drawable, size: tuple[int, int]) -> None:
        self._resize(thread, drawable, size)
        self._warn(
            "The trace's window is taken to be resized to {}×{}, as its viewport is.".format(*size)
        )

    def _swapped(self, thread: int, drawable: _Drawable) -> None:
        drawn, drawable.drawn = drawable.drawn, (0, 0)
        if drawable.filled and all(drawn) and drawn != drawable.size:
            self._guess(thread, drawable, drawn)
        drawable.filled |= drawn == drawable.size

    def play(self, call: Traced) -> None:
        name, args, result, thread = call
        state, configs = self._threads[thread], self._configs
        match name.removesuffix("EXT").removesuffix("KHR"):
            case "eglBindAPI":
                state.es = args[0] == _ES_API
            case "eglChooseConfig":
                configs.chosen(args[1], args[2])
            case "glXChooseFBConfig":
                configs.chosen(args[2], result)
            case "glXChooseVisual" if result:
                tokens = iter(args[2] or ())
                pairs = [(key, next(tokens, 0)) for key in tokens if key not in _GLX_FLAGS]
                configs.chosen([each for pair in pairs for each in pair], [result])
            case "glXGetVisualFromFBConfig" if result:
                configs.of(result).update(configs.of(args[1]))
            case "eglGetConfigAttrib" | "glXGetFBConfigAttrib" | "glXGetConfig":
                if args[2] in _PARTS and args[3]:
                    configs.of(args[1])[_PARTS[args[2]]] = args[3][0]
            case "eglCreateWindowSurface" | "eglCreatePlatformWindowSurface":
                self._drawables[result] = _Drawable(_pairs(args[3]).get(_COLORSPACE) == _SRGB)
            case "eglCreatePbufferSurface":
                srgb = _pairs(args[2]).get(_COLORSPACE) == _SRGB
                self._drawables[result] = _Drawable(srgb, exact=True)
            case "glXCreatePbuffer" | "glXCreatePixmap" | "glXCreateGLXPixmap":
                self._drawables[result] = _Drawable(exact=True)
            case "glXUseXFont":
                raise cannot("unsupported-api", "a trace with glXUseXFont, whose glyphs it lacks,")
            case "eglCreateContext" if result:
                self._create(result, args[1], args[2], state.es, _pairs(args[3]))
            case "glXCreateContext" | "glXCreateNewContext" if result:
                self._create(result, args[1], args[-2], False, {})
            case "glXCreateContextAttribsARB" if result:
                wanted = {_GLX_AS_EGL.get(k, 0): v for k, v in _pairs(args[4]).items()}
                es = wanted.get(_PROFILE) == _GLX_ES_PROFILE
                self._create(result, args[1], args[2], es, wanted)
            case "eglMakeCurrent" | "glXMakeCurrent" | "glXMakeContextCurrent" if result:
                state.context = self._contexts[args[-1]] if args[-1] else None
                state.drawable = self._drawables[args[1]] if args[1] else None
            case "eglSwapBuffers" | "eglSwapBuffersWithDamage" | "glXSwapBuffers":
                if self.enter(thread):
                    guests.call("egl", "SwapBuffers", self._display, self._current[0])
                    if state.drawable:
                        self._swapped(thread, state.drawable)

    def _config(self, traced: Any) -> int:
        shape = _USUAL | self._configs.of(traced)
        if (key := tuple(shape.values())) not in self._own_configs:
            window = {**shape, "width": 1, "height": 1, "srgb": 0}
            self.gl, _ = egl.open_context(egl.ANY_GPU, window, None, strict=False)
            now = guests.current("egl")
            self._display, self._current = now.display, (0, 0)
            self._own_configs[key] = guests.egl_config(now)
        return self._own_configs[key]

    def _create(
        self, traced: int, config: Any, sharer: int, es: bool, asked: dict[int, int]
    ) -> None:
        own, shared = self._config(config), self._contexts.get(sharer)
        version = asked.get(_MAJOR, 2 if es else 1), asked.get(_MINOR, 0)
        wanted = [_MAJOR, version[0], _MINOR, version[1]]
        if not es and version >= (3, 2):
            wanted += [_PROFILE, asked.get(_PROFILE, _CORE) & (_CORE | _COMPATIBILITY)]
        guests.call("egl", "BindAPI", _ES_API if es else _DESKTOP_API)
        attributes = guests.attributes(*wanted, _NONE)
        making = self._display, own, shared.handle if shared else 0, attributes
        if not (handle := guests.call("egl", "CreateContext", *making)):
            api = "OpenGL" + " ES" * es
            raise cannot(
                "missing-extension", f"{api} {version[0]}.{version[1]}, which the trace uses"
            )
        objects = Objects(self.gl, shared.objects if shared else None)
        self._contexts[traced] = Context(handle, own, es, objects)
