"""What a thread's log holds, which the program writes and `assembly` reads.

A log is a flat list with four entries for each mark: its label, the CPU's clock, the thread's count
of work so far, and the serial of the latest stamp in the segment, from 1, or 0 if it has none.
An interval is the time between two marks. If the count moves in it, it has a stamp at each end.
"""

from typing import Any, NamedTuple

from ..capture import ends

WIDTH = 4

# A str opens a rangeprof.range, and None closes one. Bytes open a debug group. A tuple has the
# fields of Described for the work that follows. The other labels are these.
Label = str | bytes | tuple[Any, ...] | int | None
NOTHING, POP_GROUP = 0, 1
WAIT, SWAP_WAIT = 2, 3  # up to the next mark, the CPU waits; the driver has all the work so far
DISCARD = 4  # what came before belongs to no frame
END = {ends.SWAP: 5, ends.MARK: 6, ends.READBACK: 7, ends.EXIT: 8}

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


# A stretch of a log: its entries, its stamps, and how to read those: what the GPU's clock is ahead
# of the CPU's, its bits, and the CPU's clock when they were read. Stamps that were lost are absent.
Segment = tuple[list[Any], list[int], int, int, int]
