"""What a replay process says of a capture that it has opened. Reading it loads no driver code."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from ...gl.replay.verify import Outputs
    from ...model.profile import Range


class Opened(NamedTuple):
    device: dict[str, Any]
    frame: dict[str, Any]
    captured_on: str | None  # if that is another device
    ranges: list[Range]
    notes: list[str]
    outputs: Outputs
    first_difference: tuple[str, ...] | None  # the range after which they are not the original's
    warnings: list[str]  # to be given before the passes
