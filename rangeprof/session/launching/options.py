"""How to run a program and which frame to take, checked before anything runs."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...model.choices import FRAME_ENDS, TIMEOUT_S
from ...model.errors import InputError


def check_count(what: str, value: int | None, most: int) -> None:
    if value is not None and (not isinstance(value, int) or not 1 <= value <= most):
        raise InputError(f"{what} must be a whole number from 1 to {most:,}, not {value!r}")


def check_choice(what: str, value: str | None, choices: Sequence[str | None]) -> None:
    if value not in choices:
        raise InputError(f"{what} must be one of {', '.join(filter(None, choices))}, not {value!r}")


@dataclass(frozen=True)
class Options:
    frame: int | None = None
    frame_end: str | None = None
    wait: bool = False
    timeout: float = TIMEOUT_S
    trigger: bool = False  # wait for rangeprof.trigger(), a signal or a key to choose the frame
    must_succeed: bool = False  # a frame of a program that then fails may be cut short
    output_to_stderr: bool = False  # the program's, to keep it out of a result on stdout

    def __post_init__(self) -> None:
        check_count("frame", self.frame, 10**9)
        check_choice("frame end", self.frame_end, (None, *FRAME_ENDS))
        if self.trigger and self.frame:
            raise InputError("choose the frame by its number or by a trigger, not both")
        if not 0 < self.timeout <= 10**6:
            raise InputError(
                f"timeout must be above 0 and at most 1,000,000 seconds, not {self.timeout!r}"
            )
