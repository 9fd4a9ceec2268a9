"""What differs between two versions of a range, in words."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice, zip_longest

from ..model.ingredients import Draw, Ingredients, Shading
from .verdicts import Cause

_MOST_LISTED, _MOST_DIFF_LINES = 5, 60


def _extra(draws: list[Draw], others: list[Draw], verb: str) -> Iterator[Cause]:
    """An edit moves lines and renames functions, so those only say which of like draws it is."""
    by_kind = defaultdict[tuple[str, str], list[Draw]](list)
    for draw in draws:
        by_kind[draw[:2]].append(draw)
    known = Counter(others)
    surplus = Counter(draw[:2] for draw in draws) - Counter(draw[:2] for draw in others)
    for kind, count in surplus.most_common(_MOST_LISTED):
        suspects = [d for d, times in Counter(by_kind[kind]).items() if times > known[d]]
        places = [f"{d.place} in {d.function}" for d in suspects if d.place]
        where = f", at {' or '.join(places[:3])}" * bool(places) + " or elsewhere" * (
            len(places) > 3
        )
        yield Cause("draws", f"{count:,} {kind[0]} {verb}{f' ({kind[1]})' * bool(kind[1])}{where}")
    if more := sum(count for _, count in surplus.most_common()[_MOST_LISTED:]):
        yield Cause("draws", f"{more:,} more {verb}")


def _counterparts(
    before: list[Shading], after: list[Shading]
) -> Iterator[tuple[Shading | None, Shading | None]]:
    """By equal sources, then by title, and the rest in the order of their use."""
    for key in lambda each: tuple(each.sources.items()), lambda each: each.title:
        waiting = defaultdict[object, list[Shading]](list)
        for old in reversed(before):
            waiting[key(old)].append(old)
        unpaired, taken = [], set[int]()
        for new in after:
            if alike := waiting[key(new)]:
                taken.add(id(alike[-1]))
                yield alike.pop(), new
            else:
                unpaired.append(new)
        before, after = [old for old in before if id(old) not in taken], unpaired
    yield from zip_longest(before, after)


def _diff(before: str, after: str) -> str:
    lines = [*difflib.unified_diff(before.splitlines(), after.splitlines(), n=2, lineterm="")][2:]
    if (more := len(lines) - _MOST_DIFF_LINES) > 0:
        lines[_MOST_DIFF_LINES:] = [f" … {more:,} more lines"]
    return "\n".join(lines)


def _changed(kind: str, old: Mapping[str, object], new: Mapping[str, object]) -> Iterator[Cause]:
    for name in (name for name in new if name in old):
        values = [f"{v:.7g}" if isinstance(v, float) else v for v in (old[name], new[name])]
        if values[0] != values[1]:
            yield Cause(kind, f"{kind} {name} went from {values[0]} to {values[1]}")


def _shading(old: Shading | None, new: Shading | None) -> Iterator[Cause]:
    if not old or not new:
        title = (old or new or Shading("", {})).title
        yield Cause("shader", f"the shaders of {title} are {'no longer' if old else 'newly'} used")
        return
    for stage in {**old.sources, **new.sources}:
        if diff := _diff(old.sources.get(stage, ""), new.sources.get(stage, "")):
            yield Cause("shader", f"the {stage} shader of {new.title} changed", diff)
    yield from islice(_changed("texture", old.textures, new.textures), _MOST_LISTED)
    yield from islice(_changed("uniform", old.uniforms, new.uniforms), _MOST_LISTED)


def _targets(before: list[str], after: list[str]) -> Iterator[Cause]:
    gone, come = Counter(before) - Counter(after), Counter(after) - Counter(before)
    for old, new in zip_longest(gone.elements(), come.elements()):
        text = f"the target went from {old} to {new}"
        if not old or not new:
            text = f"a target of {old or new} is {'no longer' if old else 'newly'} drawn to"
        yield Cause("target", text)


def between(before: Ingredients, after: Ingredients) -> list[Cause]:
    programs = _counterparts(before.programs, after.programs)
    return [
        *_extra(after.draws, before.draws, "added"),
        *_extra(before.draws, after.draws, "removed"),
        *islice(_targets(before.targets, after.targets), _MOST_LISTED),
        *islice((cause for pair in programs for cause in _shading(*pair)), 4 * _MOST_LISTED),
    ]
