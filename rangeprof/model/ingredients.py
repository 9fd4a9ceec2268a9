"""What a range is made of, as far as that can say why it got slower."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Draw(NamedTuple):
    """Or a dispatch, clear, copy or upload."""

    call: str
    size: str  # its counts of vertices, instances or groups
    function: str
    place: str  # file and line


@dataclass
class Shading:
    """A program, as the range first uses it."""

    title: str
    sources: dict[str, str]  # by stage
    uniforms: dict[str, float] = field(default_factory=dict)  # the scalars
    textures: dict[str, str] = field(default_factory=dict)  # size and format, by sampler


@dataclass
class Ingredients:
    draws: list[Draw] = field(default_factory=list)
    programs: list[Shading] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)  # sizes and formats, in the order of use
