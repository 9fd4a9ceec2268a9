"""What a thread's log holds, which the program writes and `assembly` reads.

Each mark has the CPU's clock, the thread's count of work so far, a code, and the serial of the
latest stamp in its segment, from 1, or 0 if it has none. An interval is the time between two marks.
If the count moves in it, it has a stamp at each end.
"""

from typing import Any, NamedTuple

from ..capture import ends

ENTRY = [("cpu", "<i8"), ("count", "<u8"), ("code", "<u4"), ("serial", "<u4")]
ENTRY_SIZE = 24
# Marks with no work between them share a stamp while it is this fresh. No context can have been
# switched in that time either.
FRESH_NS = 8_000
LONGEST_NAME = 1023  # of a debug group, in bytes

NOTHING, POP_RANGE, POP_GROUP = range(3)
PUSH_GROUP = 3  # with the segment's next piece of text
# With its next object: a str opens a rangeprof.range, bytes a debug group, and a tuple has the
# fields of Described for the work that follows.
OBJECT = 4
WAIT, SWAP_WAIT = 5, 6  # up to the next mark, the CPU waits; the driver has all the work so far
DISCARD = 7  # what came before belongs to no frame
END = {ends.SWAP: 8, ends.MARK: 9, ends.READBACK: 10, ends.EXIT: 11}
Object = str | bytes | tuple[Any, ...]

# The count is several counters in one integer, so that a gate keeps them with one addition. The
# lowest is above zero within glBegin or glNewList, where no stamp can be made.
SEAL, DRAW, DISPATCH, OTHER, TRANSFER = 1, 1 << 4, 1 << 28, 1 << 46, 1 << 55
SEALED = DRAW - 1
PRODUCTIVE = TRANSFER - DRAW  # a mask of the three that make a frame


class Described(NamedTuple):
    """The fields of an outline's Work that a range's name is made from."""

    role: str
    call: str
    site: tuple[str, int, tuple[str, ...]]
    target: tuple[int | None, str]
    program: tuple[int | None, str]
    stacks: tuple[tuple[str, ...], ...] = ()  # of the later draws of its run


# A segment's stamps, or none if they were lost, and how to read them: what the GPU's clock is ahead
# of the CPU's, its bits, and the CPU's clock when they were read.
Reading = tuple[bytes, int, int, int]
LOST: Reading = b"", 0, 64, 0
Segment = tuple[bytes, bytes, list[Object], Reading]  # first its entries, text and objects
