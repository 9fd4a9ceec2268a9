"""What verdicts and findings are drawn from."""

from typing import NamedTuple

from .explanation import Path

# The experiments, each a replay with this done to the draws of one range.
UNCHANGED = "nothing changed"
SCISSOR = "a 1×1 scissor"
TRIVIAL = "a trivial fragment shader"
TINY = "2×2 textures"
DOUBLED = "every texture fetch doubled"
OPAQUE = "no blending"
UNWRITTEN = "a trivial shader and no colour written"
FEW = "a few vertices a draw and no pixels"
NO_DRAWS = "no draws"


class Fact(NamedTuple):
    """Of one event, beyond its counters."""

    triangles: bool  # it draws no points or lines
    pixels: float | None  # that it covers, whether or not they pass the depth and stencil tests
    blends: bool
    stores: bool  # it writes other than to its target, and so needs no samples to be of use
    stalls: bool  # it is a readback that waits for work of the same frame


class Redundant(NamedTuple):
    """The calls of one range that set state to what it is already."""

    path: Path
    calls: dict[str, int]
    site: str  # of the work that most of them come before
