"""Which device and kind of context the current one is."""

import ctypes as ct
import os
import re
from typing import Any

from ..model.errors import cannot
from .api import Api
from .table import enums as GL

_SOFTWARE = re.compile("llvmpipe|softpipe|swiftshader|software rasterizer|lavapipe", re.IGNORECASE)
# The variables that change what Mesa offers, which a capture keeps. None of them names a file.
OVERRIDES = "MESA_GL_VERSION_OVERRIDE", "MESA_GLSL_VERSION_OVERRIDE", "MESA_EXTENSION_OVERRIDE"
_COMPATIBILITY = GL.CONTEXT_COMPATIBILITY_PROFILE_BIT
_DEVICE_UUID = 0x9597  # GL_EXT_memory_object
# Drivers offer these on every context, whichever version was asked for.
_NEEDED = {"GL_ARB_direct_state_access", "GL_ARB_program_interface_query"}


def overrides() -> dict[str, str]:
    return {name: os.environ[name] for name in OVERRIDES if name in os.environ}


def describe(gl: Api) -> dict[str, Any]:
    """It causes no GL error in any context."""
    version, renderer, extensions = gl.string(GL.VERSION), gl.string(GL.RENDERER), gl.extensions()
    es, software = version.startswith("OpenGL ES"), bool(_SOFTWARE.search(renderer))
    # ES is replayed in a compatibility context.
    legacy = es or version < "3.1" or "GL_ARB_compatibility" in extensions
    if not legacy and version >= "3.2":
        legacy = bool(gl.integer(GL.CONTEXT_PROFILE_MASK) & _COMPATIBILITY)
    uuid = ct.create_string_buffer(16)
    if "GL_EXT_memory_object" in extensions and not software:
        gl.glGetUnsignedBytei_vEXT(_DEVICE_UUID, 0, uuid)
    return {
        "api": "gles" if es else "opengl",
        "renderer": renderer,
        "vendor": gl.string(GL.VENDOR),
        "version": version,
        "software": software,
        "compatibility": legacy,
        "uuid": uuid.raw.hex() if any(uuid.raw) else None,
    }


def identify(gl: Api) -> dict[str, Any]:
    """Raises CannotMeasureError for a context that cannot be captured or replayed on."""
    device = describe(gl)
    version = device["version"]
    if version.startswith("OpenGL ES-"):
        raise cannot("unsupported-api", "OpenGL ES 1")
    if device["api"] == "gles":
        if version < "OpenGL ES 3.1":
            raise cannot("missing-extension", f"OpenGL ES 3.1 (it gives {version})")
    elif missing := sorted(_NEEDED - gl.extensions()):
        raise cannot("missing-extension", f"{' and '.join(missing)} (it gives OpenGL {version})")
    return device
