"""What each counter of each range may grow by or reach, as people write it."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from ..engine.planning import unknown
from ..model.counters import PORTABLE, TIME, is_vendor_name
from ..model.errors import InputError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

RangePath = tuple[str, ...]
Given = Mapping[str, Any] | str | PathLike[str] | None

_ALIASES = {"time": TIME, "gpu_time": TIME}
_SCALES = {
    "ns": {"ns": 1, "us": 1e3, "μs": 1e3, "ms": 1e6, "s": 1e9},
    "bytes": {"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9}
    | {"kib": 2**10, "mib": 2**20, "gib": 2**30},
    "count": {"": 1, "k": 1e3, "m": 1e6, "g": 1e9},
}
_EXAMPLES = {"ns": "0.2 ms", "bytes": "64 MB", "count": "100"}
_AMOUNT = re.compile(r"(\+|<=?|≤)?\s*((?:\d+(?:_\d+)*(?:\.\d*)?|\.\d+)(?:e[+-]?\d\d?)?)\s*(\D*)")
_THOUSANDS = re.compile(r"\+?\s*[1-9]\d{0,2}(,\d{3})+")


class Budget(NamedTuple):
    text: str
    share: float | None = None  # of the baseline, that it may grow by
    growth: float | None = None  # in the counter's unit. The larger of the two holds
    limit: float | None = None  # that it may reach

    def allowance(self, baseline: float) -> float | None:
        if self.share is None and self.growth is None:
            return None
        return max(round((self.share or 0) * baseline, 6), self.growth or 0)


class Rule(NamedTuple):
    pattern: str
    counter: str
    budget: Budget | None  # None leaves the counter unchecked


def title(path: RangePath) -> str:
    return "/".join(path) if path else "frame"


def _names(path: RangePath) -> list[str]:
    """A range goes by its path, and by that without any number of its parents."""
    return [title(path[depth:]) for depth in range(len(path))] or ["frame", "(frame)"]


def _matches(pattern: str, path: RangePath) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for name in _names(path))


def _amount(written: object, key: str, unit: str) -> dict[str, float]:
    text = str(written).strip().casefold()
    if unit == "count" and _THOUSANDS.fullmatch(text):
        text = text.replace(",", "")
    if found := _AMOUNT.fullmatch(text):
        sign, number, suffix = found[1], float(found[2]), found[3]
        scales = _SCALES[unit] | ({"": 1} if key == TIME else {})
        if suffix == "%":
            return {"share": number / 100}
        # A bare fraction could be a share, a percentage or milliseconds.
        if suffix in scales and (suffix or number.is_integer()):
            return {"growth" if sign == "+" else "limit": round(number * scales[suffix], 6)}
    example = _EXAMPLES[unit]
    raise InputError(
        f'{key} = {written!r} is no budget. Write "5%" or "+{example}" for what it may grow by, '
        f'"{example}" for what it may reach, or "off"'
    )


def _rule(pattern: str, key: str, value: object) -> Rule:
    counter = _ALIASES.get(key, key)
    if counter not in PORTABLE and not is_vendor_name(counter):
        raise unknown("counter", key, [*_ALIASES, *PORTABLE])
    unit = PORTABLE[counter].unit if counter in PORTABLE else "bytes" if "bytes" in key else "count"
    if value is False or str(value).strip().casefold() == "off":
        return Rule(pattern, counter, None)
    if unit not in _SCALES:
        raise InputError(f"{key} is a rate, and more of it need not be worse; it takes no budget")
    parts = value if isinstance(value, list | tuple) and value else [value]
    fields: dict[str, float] = {}
    for part in parts:
        if fields.keys() & (amount := _amount(part, key, unit)):
            raise InputError(f"{key} = {value!r} has two budgets of one kind")
        fields |= amount
    return Rule(pattern, counter, Budget(", ".join(str(part).strip() for part in parts), **fields))


def rules(table: Mapping[str, Any], path: RangePath = ()) -> Iterator[Rule]:
    for key, value in table.items():
        if not isinstance(value, Mapping):
            try:
                yield _rule("/".join(path) or "*", key, value)
            except InputError as error:
                raise InputError(f"under [{title(path)}], {error}" if path else error) from None
        elif is_vendor_name(key) and value.keys() <= {"sum", "avg", "min", "max"}:
            # TOML reads the unquoted sm__inst_executed.sum as a table.
            yield from rules({f"{key}.{rollup}": each for rollup, each in value.items()}, path)
        else:
            yield from rules(value, (*path, key))


# What a program submits repeats exactly. What follows from it moves with every rounding.
SUBMITTED = "draws", "dispatches", "vertices", "primitives", "cs_invocations"
_DERIVED = (
    "vs_invocations tes_invocations gs_invocations fs_invocations samples_passed instructions"
)
_DERIVED_BUDGET = "1%"
DEFAULTS = {TIME: "5%"} | dict.fromkeys(SUBMITTED, "0%")
DEFAULTS |= dict.fromkeys(_DERIVED.split(), _DERIVED_BUDGET)


class Budgets:
    """A range's own name beats a pattern, and otherwise the later rule beats the earlier."""

    def __init__(self, written: Iterable[Rule], defaults: Mapping[str, Any] = DEFAULTS) -> None:
        self.written = list(written)
        self._rules = [*rules(defaults), *self.written]
        self._rules.sort(key=lambda rule: rule.pattern != "*")
        # The counters that the user asked for, and that so have to be compared.
        self.named = list(dict.fromkeys(rule.counter for rule in self.written if rule.budget))
        self.strict = True  # whether a pattern that matches nothing is an error

    def only(self, counters: Sequence[str], named: Sequence[str]) -> "Budgets":
        """For these counters alone. One that is `named` and has no budget gets 1%."""
        usual = dict.fromkeys(named, _DERIVED_BUDGET) | DEFAULTS
        kept = (rule for rule in self.written if rule.counter in counters)
        chosen = Budgets(kept, {name: usual[name] for name in counters if name in usual})
        chosen.named += [name for name in named if name not in chosen.named]
        return chosen

    @property
    def counters(self) -> list[str]:
        """Those that have a budget in some range."""
        used: dict[str, bool] = {}
        for pattern, counter, budget in self._rules:
            used[counter] = bool(budget) or (pattern != "*" and used.get(counter, False))
        return [counter for counter, on in used.items() if on]

    def of(self, *paths: RangePath) -> dict[str, Budget]:
        """For one range, under any of the paths that it has had."""
        names = {name for path in paths for name in _names(path)}
        chosen = [rule for rule in self._rules if any(_matches(rule.pattern, p) for p in paths)]
        chosen.sort(key=lambda rule: rule.pattern in names)
        last = {rule.counter: rule.budget for rule in chosen}
        return {counter: budget for counter, budget in last.items() if budget}

    def unmatched(self, paths: Sequence[RangePath]) -> list[str]:
        patterns = dict.fromkeys(rule.pattern for rule in self.written)
        return [each for each in patterns if not any(_matches(each, path) for path in paths)]

    def require_matches(self, paths: Iterable[RangePath]) -> None:
        paths = list(dict.fromkeys(paths))
        for pattern in self.unmatched(paths) if self.strict else ():
            titles = list(map(title, paths))
            listed = ", ".join(titles[:12]) + ", …" * (len(titles) > 12)
            error = unknown("range", pattern, titles, f"the ranges are {listed}")
            raise InputError(f"a budget matches nothing: {error}")


def _read(path: Path, *, needed: bool) -> Budgets:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if path.name == "pyproject.toml" or "rangeprof" in table.get("tool", ()):
            table = table.get("tool", {}).get("rangeprof", {})
        own = {key: value for key, value in table.items() if key != "budgets"}
        budgets = Budgets([*rules(own), *rules(table.get("budgets", {}))])
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8, as TOML has to be") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f'{path}: {error}. Is a value such as "5%" not in quotes?') from None
    except (TypeError, AttributeError, RecursionError):
        raise InputError(f"{path}: the budgets must be a table of counters and ranges") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if needed and not budgets.written:
        raise InputError(f"{path} holds no budgets")
    return budgets


def load(given: Given, folder: Path = Path()) -> Budgets:
    """From a table or a file, or else from the nearest pyproject.toml at or above the folder."""
    if isinstance(given, Mapping):
        return Budgets(rules(given))
    if given is not None:
        return _read(Path(given), needed=True)
    for each in (folder.resolve(), *folder.resolve().parents):
        if (each / "pyproject.toml").is_file():
            return _read(each / "pyproject.toml", needed=False)
    return Budgets([])
