"""Checking what was asked for, before anything runs."""

from collections.abc import Sequence

from ..engine import planning
from ..model.choices import FRAME_ENDS, VIEWS
from ..model.errors import InputError
from .measure import Measurement
from .program import Options

MOST_REPEATS = 100_000


def _check_vendor_name(name: str) -> None:
    from ..nvidia.formulas import check_name

    check_name(name)


def _check_count(what: str, value: int | None, most: int) -> None:
    if value is not None and (not isinstance(value, int) or not 1 <= value <= most):
        raise InputError(f"{what} must be a whole number from 1 to {most:,}, not {value!r}")


def _check_choice(what: str, value: str | None, choices: Sequence[str | None]) -> None:
    if value not in choices:
        raise InputError(f"{what} must be one of {', '.join(filter(None, choices))}, not {value!r}")


def options(frame: int | None, frame_end: str | None, wait: bool, timeout: float) -> Options:
    _check_count("frame", frame, 10**9)
    _check_choice("frame end", frame_end, (None, *FRAME_ENDS))
    if not 0 < timeout <= 10**6:
        raise InputError(f"timeout must be above 0 and at most 1,000,000 seconds, not {timeout!r}")
    return Options(frame, frame_end, wait, timeout)


def measurement(
    counters: str | Sequence[str] | None, by: str, repeat: int | None, device: str | int | None
) -> tuple[Measurement, list[str]]:
    """Also the counters that were named, and so have to be measured."""
    _check_choice("by", by, VIEWS)
    _check_count("repeat", repeat, MOST_REPEATS)
    request = planning.resolve(counters, _check_vendor_name)
    choice = None if device is None else str(device)
    return Measurement(request.counters, by, repeat, choice), request.required
