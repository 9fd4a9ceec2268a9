"""The watchdog that resets a GPU with a display when one piece of work holds it for too long."""

from ..model.reasons import reason
from .device import Gpu

NEAR_S = 1.0  # half of Windows' limit, and so of WSL's; NVIDIA states none for X


def warning(gpu: Gpu | None, name: str, seconds: float) -> str | None:
    """What to say before running a range that is expected to last so long, if anything."""
    if gpu is None or seconds < NEAR_S or not gpu.has_display:
        return None
    return str(reason("display-watchdog", f"{name!r} takes {seconds:.1f} s"))
