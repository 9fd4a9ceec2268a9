"""Where a replay's process leaves its finished repeats, in case its call never returns.

A message would not do: Ctrl-C can come between reading one and acting on it.
"""

import pickle
from contextlib import suppress
from itertools import count
from typing import IO, Any


class Shelf:
    """Two files are written in turn, so that one is whole whenever the writer dies."""

    def __init__(self, first: IO[bytes], second: IO[bytes]) -> None:
        self.files, self._serials = (first, second), count()

    def put(self, value: object) -> None:
        file = self.files[(serial := next(self._serials)) % 2]
        with suppress(OSError):  # a full disk is no reason to stop measuring
            file.seek(0)
            file.truncate()
            file.write(pickle.dumps((serial, value)))

    def take(self) -> Any:
        """The last value that is whole, or None. The writer must be idle or gone."""
        found = {-1: None}
        for file in self.files:
            file.seek(0)
            with suppress(EOFError, pickle.UnpicklingError):
                found.update([pickle.load(file)])
        self.clear()
        return found[max(found)]

    def clear(self) -> None:
        for file in self.files:
            file.truncate(0)

    def close(self) -> None:
        for file in self.files:
            file.close()
