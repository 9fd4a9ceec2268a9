"""A GPU range profiler. Importing it touches no driver and loads no heavy library."""

from .model.errors import CannotMeasureError, InputError, RangeprofError
from .model.markers import frame, range, trigger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .model.profile import Profile, Range
    from .model.result import load
    from .regression.verdicts import Comparison
    from .session.api import capture, profile
    from .session.checking.check import check
    from .session.doctor import examine as doctor
    from .session.following.inprogram import Session
    from .session.following.sampling import Sampler

__version__ = "0.2.1"
__all__ = [
    "CannotMeasureError",
    "Comparison",
    "InputError",
    "Profile",
    "Range",
    "RangeprofError",
    "Sampler",
    "Session",
    "capture",
    "check",
    "doctor",
    "frame",
    "load",
    "profile",
    "range",
    "trigger",
]
_LAZY = {
    "Profile": ".model.profile",
    "Range": ".model.profile",
    "load": ".model.result",
    "capture": ".session.api",
    "Sampler": ".session.following.sampling",
    "Session": ".session.following.inprogram",
    "doctor": ".session.doctor",
    "check": ".session.checking.check",
    "Comparison": ".regression.verdicts",
    "profile": ".session.api",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'rangeprof' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(_LAZY[name], __name__), {"doctor": "examine"}.get(name, name))
