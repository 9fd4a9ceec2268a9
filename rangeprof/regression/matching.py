"""Which range of the candidate is which of the baseline."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

from ..model.profile import Range

# The parts of an inferred name that an edit changes: a target's size and format, a program's number
# and line, and the number that tells like names apart.
_PASSING = re.compile(r"\d+×\d+( \S+)?|(?<=program) \d+ \(.*\)| #\d+$")


class Match(NamedTuple):
    """Indices of rows. None is for a range that the side lacks."""

    baseline: int | None
    candidate: int | None


def _lasting(row: Range) -> tuple[str, ...]:
    named = row.kind in ("inferred", "shader")
    return tuple(_PASSING.sub("", name) for name in row.path) if named else row.path


def match(baseline: Sequence[Range], candidate: Sequence[Range]) -> list[Match]:
    """In the candidate's order, and then those that have gone.

    A pass with no name of its own is still itself when its target is resized.
    """
    by_path = {row.path: index for index, row in enumerate(baseline)}
    same_paths = by_path.keys() == {row.path for row in candidate}
    if not same_paths and [*map(_lasting, baseline)] == [*map(_lasting, candidate)]:
        return [Match(index, index) for index in range(len(baseline))]
    found = [by_path.pop(row.path, None) for row in candidate]
    spare: dict[tuple[str, ...], deque[int]] = defaultdict(deque)
    for index in by_path.values():
        spare[_lasting(baseline[index])].append(index)
    for index, row in enumerate(candidate):
        if found[index] is None and (alike := spare[_lasting(row)]):
            found[index] = alike.popleft()
    gone = sorted(index for indices in spare.values() for index in indices)
    return [*map(Match, found, range(len(found))), *(Match(index, None) for index in gone)]
