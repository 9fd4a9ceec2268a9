"""The sampler for programs that are run again, in the worker process, and its stand-in here."""

from contextlib import ExitStack, closing
from functools import cache
from typing import TYPE_CHECKING, Any

from ...model.errors import CannotMeasureError
from ...model.reasons import Reason
from ..replaying.worker import Worker

if TYPE_CHECKING:
    from ...nvidia.runs import RunSampler


@cache
def _sampler() -> "RunSampler":
    from ...nvidia.runs import RunSampler

    return RunSampler()


def serve(replay: object, method: str, *args: Any) -> Any:
    return _sampler().call(method, *args)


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
                return self._worker.call(f"{__name__}:serve", method, *args)
        except CannotMeasureError as error:
            self.fault = error.reason
        return None

    def close(self) -> None:
        if self.used:
            self("release")
        self._own.close()
