"""The machine's GPUs, drivers and settings."""

import os
import platform
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...model import pci
from ...model.errors import CannotMeasureError

_PACKAGES = "rangeprof numpy nvidia-cuda-cupti nvidia-ml-py glfw moderngl wgpu pyopencl".split()
# The variables that decide which driver or GPU a context gets.
_SETTINGS = (
    *"DISPLAY WAYLAND_DISPLAY DRI_PRIME GALLIUM_DRIVER CUDA_VISIBLE_DEVICES PYOPENCL_CTX".split(),
    *"NVIDIA_DRIVER_CAPABILITIES NVIDIA_VISIBLE_DEVICES EGL_PLATFORM".split(),
    *"__NV_PRIME_ __GLX_VENDOR_ __EGL_VENDOR_ __VK_LAYER_NV_ LIBGL_ALWAYS_ MESA_GL".split(),
    *"MESA_EXTENSION_ MESA_LOADER_ MESA_VK_ VK_DRIVER_ VK_ICD_ OCL_ICD_ WGPU_BACKEND_".split(),
    "WGPUPY_WGPU_ADAPTER_",
)


def system() -> dict[str, Any]:
    """With the home folder as `~`, and no name of a user or host."""
    from importlib import metadata

    packages: dict[str, str | None] = dict.fromkeys(_PACKAGES)
    for name in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            packages[name] = metadata.version(name)
    home = os.path.expanduser("~").rstrip(os.sep) or "~"
    settings = {k: v.replace(home, "~") for k, v in os.environ.items() if k.startswith(_SETTINGS)}
    return {
        "platform": " ".join([platform.system(), platform.release(), platform.machine()]),
        "python": sys.version.split()[0],
        "packages": packages,
        "environment": dict(sorted(settings.items())),
    }


def probe() -> Iterator[tuple[str, Any]]:
    """Those on the PCI bus first, since NVIDIA's driver may hang."""
    from ...nvidia import access, device

    cards = {
        pci.address(card.pci): {
            "name": f"{card.vendor} GPU {card.model}",
            "vendor": card.vendor,
            "pci": card.pci,
            "driver": card.module,
        }
        for card in pci.cards()
    }
    yield "gpus", list(cards.values())
    try:
        managed = device.gpus()
    except CannotMeasureError as error:
        yield "warnings", list(filter(None, [access.driverless(error.reason)]))
        return
    described = [
        {
            "name": gpu.name,
            "vendor": "NVIDIA",
            "pci": gpu.describe()["pci"],
            "driver": f"nvidia {gpu.driver}",
            "uuid": gpu.uuid,
            "architecture": gpu.architecture,
            "display": gpu.has_display,
        }
        for gpu in managed
    ]
    others = cards.keys() - {gpu.address for gpu in managed}
    yield "gpus", described + [card for address, card in cards.items() if address in others]
