"""`rangeprof.Session`: a program's own figures, while it runs."""

import time
from contextlib import ExitStack
from threading import RLock

from ...gl.live.assembly import Assembler
from ...gl.live.attach import Attachment
from ...gl.live.marks import Segment
from ...model.errors import cannot
from ...model.profile import Profile
from ...model.reasons import Reason, reason
from ...model.timeline import Frame
from ..children import require_platform
from .live import result
from .sampling import Sampler


class Session:
    """Times this thread's ranges in the OpenGL context that is current, from now on.

    `rangeprof.frame()` ends each frame. `names` are passed to `add`. A thread has one session at a
    time, so a new one closes the one before. Raises CannotMeasureError.
    """

    def __init__(self, *names: str) -> None:
        require_platform()
        self._lock = RLock()  # other threads may read
        self._latest: tuple[int, Frame | None] = 0, None
        self._assembler = Assembler(origin := time.monotonic_ns())
        self._attachment = Attachment(self._receive)
        with ExitStack() as failed:
            failed.callback(self.close)
            self._sampler = Sampler(*names, device=self._attachment.place.device, origin_ns=origin)
            failed.pop_all()
        self._attachment.on_close = self._sampler.close

    def _receive(self, segments: list[Segment]) -> None:
        with self._lock:
            self._assembler.add(0, segments)

    @property
    def latest(self) -> Frame | None:
        """The last frame that the GPU has finished, or None before the first. It never waits."""
        self._attachment.collect(wait=False)
        with self._lock:
            history = self._assembler.history
            if history.frames != self._latest[0]:
                self._latest = history.frames, next(iter(history.last_frames(1)), None)
            return self._latest[1]

    def wait(self) -> Frame | None:
        """As `latest`, once the GPU has finished every frame that has been ended."""
        self._attachment.collect(wait=True)
        return self.latest

    def add(self, *names: str) -> None:
        """Sample these too, such as "gpu_idle". See `Sampler.add`."""
        self._sampler.add(*names)

    def sample(self) -> dict[str, float | None]:
        """The value of each name that was added, or None with its reason in `missing`."""
        return self._sampler.sample()

    @property
    def missing(self) -> dict[str, Reason]:
        return self._sampler.missing

    def profile(self) -> Profile:
        """All frames so far, as `rangeprof live` gives them. It waits, as `wait` does."""
        self._attachment.collect(wait=True)
        unseen = () if self._attachment.sees_work else ("draws", "dispatches")
        with self._lock:
            if not self._assembler.ended:
                raise cannot("no-frames", "rangeprof.frame() has not been called in this session")
            unavailable = dict.fromkeys(unseen, reason("calls-unseen"))
            device = self._attachment.place.device
            return result(self._assembler, device, "this program", self._sampler, unavailable)

    def close(self) -> None:
        """Its figures can still be read afterwards."""
        self._attachment.close()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
