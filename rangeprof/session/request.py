"""Checking what was asked for, before anything runs."""

from collections.abc import Sequence

from ..engine import planning
from ..model.apis import APIS
from ..model.choices import VIEWS
from ..model.errors import cannot
from .launching.options import check_choice, check_count
from .measure import Measurement

MOST_REPEATS = 100_000


def _check_vendor_name(name: str) -> None:
    from ..nvidia.formulas import check_name

    if planning.source_of(name) == "hardware":
        check_name(name)


def measurement(
    counters: str | Sequence[str] | None,
    by: str,
    repeat: int | None,
    device: str | int | None,
    api: str | None = None,
    explain: bool = False,
) -> tuple[Measurement, list[str]]:
    """Also the counters that were named, and so have to be measured."""
    check_choice("by", by, VIEWS)
    check_count("repeat", repeat, MOST_REPEATS)
    request = planning.resolve(counters, _check_vendor_name)
    choice = None if device is None else str(device)
    if api is not None:
        api = planning.supported_api(api).replace("gles", "opengl")  # they are captured alike
        if explain and api != "opengl":
            raise cannot("cannot-explain", APIS[api])
    named = tuple(request.required)
    return Measurement(request.counters, by, repeat, choice, api, explain, named), request.required
