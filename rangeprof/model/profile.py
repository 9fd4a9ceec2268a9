"""The result of a run: ranges × counters × samples, and where they came from."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from .counters import Counter
from .explanation import Explanation
from .files import replacing
from .reasons import Reason, reason
from .timeline import Timeline

if TYPE_CHECKING:
    from pandas import DataFrame

Number = int | float
Masked = np.ma.MaskedArray[Any, np.dtype[np.float64]]


@dataclass
class Range:
    """One row. Every occurrence of a path in the frame is added up in it."""

    path: tuple[str, ...]  # empty for the whole frame
    count: int
    kind: str  # "frame", "marked", "inferred", "outside", "draw", "shader" or "line"
    values: dict[str, Number | None] = field(default_factory=dict)  # medians
    missing: dict[str, Reason] = field(default_factory=dict)  # why a value is None


@dataclass(eq=False)
class Profile:
    device: dict[str, Any]
    frame: dict[str, Any]
    replay: dict[str, Any]
    ranges: list[Range]
    counters: dict[str, Counter]  # those that were measured
    samples: dict[str, Masked]  # for each counter, ranges × repeats; invalid ones are masked
    unavailable: dict[str, Reason]  # those that were not
    notes: list[str]
    explanation: Explanation | None = None
    timeline: Timeline | None = None

    def __post_init__(self) -> None:
        for name in self.counters:
            for row, value in zip(self.ranges, self.values(name).tolist(), strict=True):
                row.values[name] = plain(value)

    def _samples(self, counter: str) -> Masked:
        if counter not in self.samples:
            why = self.unavailable.get(counter, "it was not asked for")
            raise KeyError(f"{counter} was not measured: {why}")
        return self.samples[counter]

    def values(self, counter: str) -> Masked:
        """The median for each range, masked where there is none."""
        return quantile(self._samples(counter), 0.5)

    def spread(self, counter: str) -> Masked:
        """Half the interquartile range for each range, masked below two samples."""
        samples = self._samples(counter)
        half = (quantile(samples, 0.75) - quantile(samples, 0.25)) / 2
        return np.ma.masked_where(samples.count(axis=1) < 2, half)

    def shortfall(self, required: Sequence[str]) -> Reason | None:
        """Why one of these counters, or else every counter, went unmeasured."""
        return shortfall(self.unavailable, required if self.counters else self.unavailable)

    def save(self, path: str | os.PathLike[str]) -> None:
        """As JSON, which `rangeprof.load` and `rangeprof report` read."""
        from .result import dumps

        with replacing(path) as file:
            file.write(dumps(self).encode())

    # Reports lie above the model, and load only when they are asked for.

    def to_dataframe(self) -> DataFrame:
        """A row for each range and a column for each counter. It needs pandas."""
        return cast("DataFrame", resolve_name("rangeprof.report.notebook:dataframe")(self))

    def _repr_html_(self) -> str:
        return str(resolve_name("rangeprof.report.notebook:embedded")(self))

    @cached_property
    def _by_path(self) -> dict[tuple[str, ...], Range]:
        return {row.path: row for row in self.ranges}

    def __getitem__(self, path: str | Sequence[str]) -> Range:
        """`profile["shadow"]`, `profile["bloom", "upsample"]`, or `profile[()]` for the frame."""
        return self._by_path[(path,) if isinstance(path, str) else tuple(path)]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Profile) and self._state() == other._state()

    def _state(self) -> tuple[object, ...]:
        samples = {name: array.tolist() for name, array in self.samples.items()}
        described = self.device, self.frame, self.replay, self.counters, self.notes
        return *described, self.explanation, self.timeline, self.ranges, self.unavailable, samples

    def __repr__(self) -> str:
        return (
            f"<Profile of {len(self.ranges)} ranges and {len(self.counters)} counters "
            f"on {self.device.get('renderer')}>"
        )


def shortfall(unavailable: dict[str, Reason], required: Iterable[str]) -> Reason | None:
    for name in required:
        if why := unavailable.get(name):
            return why._replace(cause=f"cannot measure {name}: {why.cause}")
    return None


def mismatch(replay: dict[str, Any]) -> Reason | None:
    """Why a replay cannot be trusted to have done the original's work, if it cannot."""
    if replay.get("matches_original"):
        return None
    names = list(map(str, replay.get("differences", [])))
    listed = ", ".join(names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3)
    if since := replay.get("first_difference"):
        listed += f", first in the range {'/'.join(map(str, since))!r}"
    if "runs" in replay:
        return reason("runs-differ", listed)
    if replay.get("captured_on"):
        return reason("other-device", listed)
    return reason("replay-differs" if replay.get("repeatable") else "frame-varies", listed)


def plain(value: float | None) -> Number | None:
    """A whole number as an int, so that counts read and compare as counts."""
    return int(value) if value is not None and value.is_integer() else value


def quantile(samples: Masked, fraction: float) -> Masked:
    """Linear interpolation over each row's valid samples; numpy's nanquantile loops in Python."""
    ordered = np.sort(samples.filled(np.nan), axis=1)  # NaN sorts last
    position = np.maximum(samples.count(axis=1) - 1, 0) * fraction
    rows = np.arange(len(ordered))
    low = ordered[rows, np.floor(position).astype(int)]
    high = ordered[rows, np.ceil(position).astype(int)]
    return np.ma.masked_invalid(low + (high - low) * (position % 1))
