"""Hardware counters of whatever the GPU runs, from one moment to the next."""

from collections.abc import Sequence
from contextlib import ExitStack
from math import isfinite

from ..model.errors import CannotMeasureError, cannot
from ..model.reasons import Reason, reason
from . import sampler
from .catalogue import Catalogue, Schedule
from .formulas import Formula
from .nvperf import NvperfError, explain

_SAMPLES = 8  # of an image, which takes one
_MOST_BUFFER_BYTES = 512 << 20
_MOST_PERCENT = 105


def single_pass(chip: Catalogue, formulas: Sequence[Formula]) -> Schedule:
    """Raises CannotMeasureError if they need more. It needs no GPU."""
    planned = chip.schedule(dict.fromkeys(t.metric for f in formulas for t in f.terms + f.over))
    if planned.passes > 1:
        names = " with ".join(each.counter.name for each in reversed(formulas))
        raise cannot("several-passes", f"{names} takes {planned.passes} passes")
    return planned


def accumulates(formula: Formula) -> bool:
    """Whether its value is an amount in the window, as against a rate or a ratio."""
    return formula.terms[0].amount and not formula.over and not formula.counter.per_time


def value(formula: Formula, metrics: dict[str, float], seconds: float) -> float | Reason:
    """Rates are over the whole window, with its idle time."""
    found = sum(metrics[term.metric] for term in formula.terms) * formula.scale
    divisor = seconds if formula.counter.per_time and not formula.terms[0].clock else 1
    if formula.over:
        divisor = sum(metrics[term.metric] for term in formula.over)
    if not divisor or not isfinite(found / divisor):
        return reason("undefined")
    found /= divisor
    if found < 0 or (formula.counter.unit == "percent" and found > _MOST_PERCENT):
        return reason("bad-sample", f"{found:g} for {formula.counter.name}")
    return found


class Stream:
    """It holds the GPU's counters until it is closed. Each sample is the time since the last."""

    def __init__(
        self, device: int, chip: Catalogue, formulas: Sequence[Formula], planned: Schedule
    ) -> None:
        self._device, self._chip, self._planned = device, chip, planned
        self.formulas = formulas
        self._images = sampler.Images(device, planned)
        self._held = ExitStack()
        self._size = 0
        self.start()

    def start(self) -> None:
        """Raises CannotMeasureError."""
        try:
            self._size = self._size or sampler.first_buffer_size(self._device, _SAMPLES)
            with ExitStack() as held:
                held.enter_context(sampler.session(self._device, self._size))
                self._trigger = held.enter_context(sampler.sampling(self._device, self._planned, 0))
                self._window()  # the first holds the sampler's own start
                self._held = held.pop_all()
        except (NvperfError, sampler.LostSamplesError) as error:
            raise CannotMeasureError(explain(error)) from error

    def close(self) -> None:
        self._held.close()

    def _window(self) -> sampler.Image:
        self._trigger()
        image = self._images.fresh(_SAMPLES)
        sampler.decode(self._device, image, 1)
        return image

    def sample(self) -> tuple[dict[str, float | Reason], float]:
        """Also the window's length in seconds."""
        try:
            image, metrics = self._window(), self._planned.metrics
            found = dict(zip(metrics, self._chip.evaluate(metrics, image, [0])[0], strict=True))
            seconds = sampler.duration_ns(image, 0) / 1e9
            return {
                each.counter.name: value(each, found, seconds) for each in self.formulas
            }, seconds
        except (NvperfError, sampler.LostSamplesError) as error:
            why = reason("bad-sample", f"no sample ({error})")
            if isinstance(error, sampler.BufferFullError):
                self._size = min(4 * self._size, _MOST_BUFFER_BYTES)
        try:
            self.close()
            self.start()
        except (NvperfError, CannotMeasureError) as error:
            why = error.reason if isinstance(error, CannotMeasureError) else explain(error)
        return {each.counter.name: why for each in self.formulas}, 0
