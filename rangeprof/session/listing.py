"""The counters that can be asked for. It needs no GPU."""

from fnmatch import fnmatch

from ..engine.planning import unknown
from ..model.counters import PORTABLE, Counter
from ..model.errors import CannotMeasureError, InputError, cannot

_APIS = "opengl", "gles", "vulkan", "opencl", "cuda", "direct3d"


def _on_chip(name: str) -> list[Counter]:
    from ..nvidia.catalogue import catalogue
    from ..nvidia.formulas import CHIPS, Formula, formula
    from ..nvidia.nvperf import LibraryError, NvperfError, explain

    try:
        chip = catalogue(name.upper())
    except NvperfError:
        raise unknown("chip", name.upper(), CHIPS, f"try one of {', '.join(CHIPS)}") from None
    except LibraryError as error:
        raise CannotMeasureError(explain(error)) from error
    found = (formula(chip, base) for base in chip.bases)
    return [each.counter for each in found if isinstance(each, Formula)]


def listed(api: str, chip: str | None, pattern: str | None) -> list[Counter]:
    if api.lower() not in _APIS:
        raise unknown("API", api.lower(), _APIS, f"try one of {', '.join(_APIS)}")
    if api.lower() != "opengl":
        raise cannot("unsupported-api", api)
    counters = [*PORTABLE.values(), *(_on_chip(chip) if chip else [])]
    wanted = f"*{(pattern or '').lower()}*"
    found = [c for c in counters if fnmatch(f"{c.name} {c.description}".lower(), wanted)]
    if not found:
        more = "" if chip else "; --chip adds an NVIDIA chip's own"
        raise InputError(f"no counter matches {pattern!r}{more}")
    return found
