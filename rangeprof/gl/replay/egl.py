"""A headless context like the captured one, on the same GPU where that can be had."""

import ctypes as ct
import re
from collections.abc import Iterator
from itertools import product
from typing import Any

from ...model.errors import CannotMeasureError, InputError, cannot
from ..api import Api
from ..identity import describe, identify

_NONE, _EXTENSIONS, _PLATFORM_DEVICE, _OPENGL_API = 0x3038, 0x3055, 0x313F, 0x30A2
_SURFACE_TYPE, _PBUFFER_BIT, _RENDERABLE_TYPE, _OPENGL_BIT = 0x3033, 1, 0x3040, 8
_MAJOR, _MINOR, _PROFILE, _CORE_BIT, _COMPATIBILITY_BIT = 0x3098, 0x30FB, 0x30FD, 1, 2
_WIDTH, _HEIGHT, _COLORSPACE, _SRGB = 0x3057, 0x3056, 0x309D, 0x3089
_COMPONENT_TYPE, _FLOAT = 0x3339, 0x333B
_TOLD_OF_RESETS = 0x31BD, 0x31BF  # a reset loses the context, and the driver says so
_ES_API = 0x30A0
_BITS = {
    "red": 0x3024,
    "green": 0x3023,
    "blue": 0x3022,
    "alpha": 0x3021,
    "depth": 0x3025,
    "stencil": 0x3026,
    "samples": 0x3031,
}
_MOST = 1024  # devices or configs
# In place of an original device, where there is none.
ANY_GPU = {
    "renderer": "",
    "uuid": None,
    "version": "4.5",
    "compatibility": False,
    "software": False,
}


def _attributes(*values: int) -> "ct.Array[ct.c_int]":
    return (ct.c_int * (len(values) + 1))(*values, _NONE)


class _Egl:
    def __init__(self) -> None:
        try:
            library = ct.CDLL("libEGL.so.1")
        except OSError as error:
            raise cannot("no-driver", error) from error
        self._find = ct.CFUNCTYPE(ct.c_size_t, ct.c_char_p)(("eglGetProcAddress", library))

    def address(self, name: str) -> int:
        return int(self._find(name.encode()))

    def __call__(self, name: str, *args: object, result: Any = ct.c_int) -> Any:
        address = self.address(f"egl{name}")
        return ct.CFUNCTYPE(result)(address)(*args) if address else 0

    def handle(self, name: str, *args: object) -> ct.c_void_p:
        return ct.c_void_p(self(name, *args, result=ct.c_void_p))

    def handles(self, name: str, *args: object, limit_first: bool) -> list[ct.c_void_p]:
        found, count = (ct.c_void_p * _MOST)(), ct.c_int()
        self(name, *args, *((_MOST, found) if limit_first else (found, _MOST)), ct.byref(count))
        return [ct.c_void_p(each) for each in found[: count.value]]

    def is_software(self, device: ct.c_void_p) -> bool:
        extensions = self("QueryDeviceStringEXT", device, _EXTENSIONS, result=ct.c_char_p)
        return b"EGL_MESA_device_software" in (extensions or b"")

    def _config(self, display: ct.c_void_p, window: dict[str, int]) -> ct.c_void_p | None:
        wanted = [_SURFACE_TYPE, _PBUFFER_BIT, _RENDERABLE_TYPE, _OPENGL_BIT]
        wanted += [_COMPONENT_TYPE, _FLOAT] if window.get("floating") else []

        def distance(config: ct.c_void_p) -> int:
            total, value = 0, ct.c_int()
            for part, attribute in _BITS.items():
                self("GetConfigAttrib", display, config, attribute, ct.byref(value))
                gap = value.value - window.get(part, 0)
                total += gap if gap >= 0 else -100 * gap
            return total

        configs = self.handles("ChooseConfig", display, _attributes(*wanted), limit_first=False)
        return min(configs, key=distance, default=None)

    def display(self, device: ct.c_void_p) -> ct.c_void_p | None:
        display = self.handle("GetPlatformDisplayEXT", _PLATFORM_DEVICE, device, None)
        return display if display and self("Initialize", display, None, None) else None

    def make_plain(self, device: ct.c_void_p, api: int, *wanted: int) -> bool:
        """Make a context without a surface current."""
        if not (display := self.display(device)) or not self("BindAPI", api):
            return False
        config = self._config(display, {})
        context = self.handle("CreateContext", display, config, None, _attributes(*wanted))
        return bool(context and self("MakeCurrent", display, None, None, context))

    def refusal(self, devices: list[ct.c_void_p], api: int = _OPENGL_API) -> CannotMeasureError:
        """Why none of the devices gave the context that was asked for."""
        oldest = (_MAJOR, 2) * (api == _ES_API)
        if any(self.make_plain(device, api, *oldest) for device in devices):
            return cannot("old-opengl", describe(Api(self.address))["version"])
        return cannot("no-driver", f"none of EGL's {len(devices)} devices gives a context")

    def make_current(self, device: ct.c_void_p, original: dict[str, Any], window: Any) -> bool:
        if not (display := self.display(device)):
            return False
        self("BindAPI", _OPENGL_API)
        config = self._config(display, window or {})
        profile = _PROFILE, _COMPATIBILITY_BIT if original["compatibility"] else _CORE_BIT
        # OpenGL ES is replayed on the latest desktop version.
        asked = re.match(r"(\d)\.(\d)", original["version"])
        versions = [tuple(map(int, asked.groups()))] if asked else [(4, 6), (4, 5)]
        for (major, minor), told in product([*versions, (3, 3)], [_TOLD_OF_RESETS, ()]):
            wanted = _attributes(_MAJOR, major, _MINOR, minor, *profile, *told)
            if context := self.handle("CreateContext", display, config, None, wanted):
                break
        else:
            return False
        surface = None
        if window:
            size = _WIDTH, window["width"], _HEIGHT, window["height"]
            for space in (_COLORSPACE, _SRGB) * window["srgb"], ():
                shape = _attributes(*size, *space)
                if surface := self.handle("CreatePbufferSurface", display, config, shape):
                    break
            else:
                return False
        return bool(self("MakeCurrent", display, surface, surface, context))


def same_device(one: dict[str, Any], other: dict[str, Any]) -> bool:
    if one["uuid"] and other["uuid"]:
        return bool(one["uuid"] == other["uuid"])
    return bool(one["renderer"] == other["renderer"])


def _is_chosen(choice: str, index: int, device: dict[str, Any]) -> bool:
    if choice.lower().removeprefix("gpu-").replace("-", "") == device["uuid"]:
        return True
    if choice.isdigit() and len(choice) < 3:  # a longer number is part of a name, such as 4090
        return choice == str(index)
    return choice.lower() in device["renderer"].lower()


class _Devices:
    def __init__(self, original: dict[str, Any], window: dict[str, int] | None) -> None:
        self._egl, self._original, self._window = _Egl(), original, window
        self._handles = handles = self._egl.handles("QueryDevicesEXT", limit_first=True)
        self.gl = Api(self._egl.address)
        self.seen: dict[int, dict[str, Any]] = {}
        self._refusal: CannotMeasureError | None = None
        # Opening a device takes time, so those of the original's kind are tried first.
        self.order = sorted(
            range(len(handles)),
            key=lambda index: self._egl.is_software(handles[index]) != original["software"],
        )

    def usable(self, indices: list[int]) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each that gives a context, while that is current."""
        for index in indices:
            if self._egl.make_current(self._handles[index], self._original, self._window):
                try:
                    self.seen[index] = identify(self.gl)
                except CannotMeasureError as error:
                    self._refusal = error
                else:
                    yield index, self.seen[index]

    def refusal(self) -> CannotMeasureError:
        return self._refusal or self._egl.refusal(self._handles)


def first_context(api: str) -> Api:
    """An "opengl" 3.3 or "gles" 3.0 context where a headless program would get its own."""
    egl = _Egl()
    devices = egl.handles("QueryDevicesEXT", limit_first=True)
    kind = _ES_API if api == "gles" else _OPENGL_API
    wanted = (_MAJOR, 3) if api == "gles" else (_MAJOR, 3, _MINOR, 3, _PROFILE, _CORE_BIT)
    if not any(egl.make_plain(device, kind, *wanted) for device in devices):
        raise egl.refusal(devices, kind)
    return Api(egl.address)


def listed() -> dict[int, dict[str, Any]]:
    """Each device that can be replayed on, by its number. It leaves another context current."""
    devices = _Devices(ANY_GPU, None)
    return dict(devices.usable(sorted(devices.order)))


def open_context(
    original: dict[str, Any], window: dict[str, int] | None, choice: str | None, *, strict: bool
) -> tuple[Api, dict[str, Any]]:
    """`choice` is a device's number, UUID or part of its name. `strict` allows no stand-in."""
    devices = _Devices(original, window)
    for index, device in devices.usable(devices.order):
        if same_device(device, original) if choice is None else _is_chosen(choice, index, device):
            return devices.gl, device
    seen = devices.seen
    if seen and choice is not None:
        listing = "; ".join(f"{index}: {seen[index]['renderer']}" for index in sorted(seen))
        raise InputError(f"no device matches {choice!r}. There are: {listing}")
    if seen and strict:
        raise cannot("original-gpu-absent", original["renderer"])
    for _, device in devices.usable(sorted(seen, key=lambda i: seen[i]["software"])):
        return devices.gl, device
    raise devices.refusal()
