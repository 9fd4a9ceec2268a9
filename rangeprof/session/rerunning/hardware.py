"""The sampler for programs that are run again, as the main process sees it."""

from contextlib import ExitStack, closing
from typing import Any

from ...model.errors import CannotMeasureError
from ...model.reasons import Reason
from ..replaying.worker import Worker


class Hardware:
    """A failure gives None, and leaves its reason in `fault`: the program has to go on."""

    def __init__(self, worker: Worker | None, timeout: float) -> None:
        """Without a worker to borrow, it starts one when it is first called."""
        self._worker, self._timeout = worker, timeout
        self._own = ExitStack()
        self.used = False
        self.fault: Reason | None = None

    def __call__(self, method: str, *args: Any) -> Any:
        self.used = True
        self._worker = self._worker or self._own.enter_context(closing(Worker(self._timeout)))
        try:
            if self._worker.alive or not self.fault:
                return self._worker.run(f"{__package__}.sampling:serve", method, *args)
        except CannotMeasureError as error:
            self.fault = error.reason
        return None

    def close(self) -> None:
        if self.used:
            self("release")
        self._own.close()
