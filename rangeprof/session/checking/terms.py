"""What a check is to hold two sides to, validated before anything runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...model.choices import TIME_LIMIT_S
from ...model.errors import InputError
from ...regression.budgets import Budgets, Given, load
from .. import request
from ..launching.options import Options


@dataclass(frozen=True)
class Terms:
    budgets: Budgets
    options: Options
    device: str | None = None
    time_limit: float = TIME_LIMIT_S
    api: str | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.time_limit <= 10**6:
            raise InputError(f"time limit must be 0 to 1,000,000 seconds, not {self.time_limit!r}")
        if not self.budgets.counters:
            raise InputError("every counter is off, which leaves nothing to check")


def terms_of(
    budgets: Given,
    counters: str | Sequence[str] | None,
    options: Options,
    device: str | int | None,
    api: str | None,
    time_limit: float,
) -> Terms:
    asked, required = request.measurement(counters, "range", None, device, api)
    held = load(budgets) if counters is None else load(budgets).only(asked.counters, required)
    return Terms(held, replace(options, must_succeed=True), asked.device, time_limit, asked.api)
