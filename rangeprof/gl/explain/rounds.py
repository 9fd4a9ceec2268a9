"""Which experiments to time, and how often. They take turns, so that drift favours none."""

import time
from collections.abc import Callable, Sequence
from random import Random

import numpy as np

from ...model.evidence import (
    DOUBLED,
    FEW,
    NO_DRAWS,
    OPAQUE,
    SCISSOR,
    TINY,
    TRIVIAL,
    UNCHANGED,
    UNWRITTEN,
)
from ...model.explanation import Timing

Trial = Callable[[], float]  # replays, and gives the range's time
_LEAST_ROUNDS, _USUAL_ROUNDS, _MOST_ROUNDS = 2, 5, 9
_CHEAP_S = 0.25  # for a range, within which it gets the usual rounds
_SETTLED, _WORTH_DIVIDING = 0.05, 0.1  # of the range's time
# In the order in which they are shown, each with those that do all that it does.
_LESS_THAN = {
    UNCHANGED: (),
    SCISSOR: (UNCHANGED,),
    TRIVIAL: (UNCHANGED,),
    TINY: (UNCHANGED,),
    OPAQUE: (UNCHANGED,),
    NO_DRAWS: (SCISSOR, FEW),
    DOUBLED: (),
    UNWRITTEN: (TRIVIAL,),
    FEW: (SCISSOR,),
}
# These only divide up the time between two others.
_DIVIDES = {DOUBLED: (UNCHANGED, TRIVIAL), UNWRITTEN: (TRIVIAL, SCISSOR), FEW: (SCISSOR, NO_DRAWS)}


def _best(times: Sequence[float]) -> Timing:
    """Noise only ever adds to a time."""
    first, second = np.sort([*times, np.nan])[:2].round().tolist()  # NaN sorts last
    return Timing(first, second - first if second < 2 * first else first)


def _unsettled(best: dict[str, Timing], *, doubting: bool) -> list[str]:
    """Those that are noisy, or if `doubting`, slower than one that does more."""
    slack = _SETTLED * best[UNCHANGED].time_ns
    return [
        name
        for name, (time_ns, noise_ns) in best.items()
        if not noise_ns <= slack
        or (
            doubting
            and any(time_ns > best[o].time_ns + slack for o in _LESS_THAN[name] if o in best)
        )
    ]


def measure(prepare: Callable[[str], Trial | None]) -> dict[str, Timing]:
    """`prepare` gives None for an experiment that does not apply."""
    trials = {name: prepare(name) for name in _LESS_THAN if name not in _DIVIDES}
    times: dict[str, list[float]] = {}
    order, began, best = Random(0), time.monotonic(), dict[str, Timing]()
    for done in range(_MOST_ROUNDS):
        usual = done < _USUAL_ROUNDS
        if done < _LEAST_ROUNDS or (usual and time.monotonic() - began < _CHEAP_S):
            due = list(trials)
        elif due := _unsettled(best, doubting=usual) + [
            n for n in trials if trials[n] and n not in best
        ]:
            due = list(dict.fromkeys([*due, UNCHANGED]))
        for name in order.sample(due, len(due)):
            if trial := trials[name]:
                times.setdefault(name, []).append(trial())
                best[name] = _best(times[name])
        for name, (more, less) in _DIVIDES.items():
            if name not in trials and more in best and less in best:
                gap = best[more].time_ns - best[less].time_ns
                if gap > _WORTH_DIVIDING * best[UNCHANGED].time_ns and done < _USUAL_ROUNDS:
                    trials[name] = prepare(name)
    return {name: best[name] for name in _LESS_THAN if name in best and best[name].time_ns >= 0}
