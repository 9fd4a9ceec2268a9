"""`--explain`: look inside the frame, experiment on its dearest ranges, and judge each."""

from functools import cache
from typing import TYPE_CHECKING, Any

from ...model.counters import TIME
from ...model.errors import CannotMeasureError
from ...model.evidence import Evidence
from ...model.explanation import Explanation, Path
from ...model.profile import Profile
from ...model.reasons import reason
from ...report.causes import judge
from ...report.findings import findings
from .worker import Worker

if TYPE_CHECKING:
    from ...gl.explain.inquiry import Inquiry
    from ..measure import Feedback
    from .replay import Replay

COUNTERS = TIME, "sm_util_pct", "tex_util_pct", "l2_util_pct", "dram_util_pct", "rop_busy_pct"
MOST_RANGES = 20
_TRIFLE = 0.002  # of the frame
_PASSES_EACH = 24  # roughly, for the progress bar


@cache
def _inquiry(replay: "Replay") -> "Inquiry":
    from ...gl.explain.inquiry import Inquiry

    return Inquiry(replay.frame, replay.device["compatibility"], replay.faults, replay.tick)


def ask(replay: "Replay", question: str, *args: object) -> Any:
    """In the replay's process."""
    return getattr(_inquiry(replay), question)(*args)


def _subjects(profile: Profile) -> list[Path]:
    """The dearest ranges, and the frame itself if they leave most of it unexplained."""
    times = {row.path: row.values[TIME] or 0 for row in profile.ranges if row.kind != "draw"}
    whole = times.pop(())
    least = _TRIFLE * whole * (len(times) > MOST_RANGES)
    dearest = sorted(times, key=times.__getitem__, reverse=True)[:MOST_RANGES]
    chosen = [path for path in dearest if times[path] >= least]
    return chosen + [()] * (sum(times[path] for path in chosen if len(path) == 1) < whole / 2)


def explain(profile: Profile, worker: Worker, feedback: "Feedback") -> Explanation | None:
    """As much as could be found out. What stopped it goes in the profile's notes."""

    def asked(*question: object) -> Any:
        return worker.call(f"{__name__}:ask", *question, tick=feedback.tick)

    if not profile.ranges[0].values.get(TIME):
        profile.notes.append(str(reason("cannot-explain", "a frame that has no time")))
        return None
    frame, subjects = None, _subjects(profile)
    feedback.begin(_PASSES_EACH * len(subjects))
    try:
        frame = Evidence(profile, *asked("look"))
        for path in subjects:
            detail = frame.details[path]
            timings, detail.overdraw, pictures = asked("examine", path)
            frame.explanation.pictures += pictures
            detail.verdict = judge(frame.workload(path), timings)
    except CannotMeasureError as error:
        profile.notes.append(f"The experiments were cut short: {error.reason}")
    if frame is None:
        return None
    if left := len(frame.details.keys() - {(), *subjects}):
        profile.notes.append(f"The {left:,} cheapest ranges have no experiments or verdict.")
    if profile.device.get("software") and frame.total(frame.events(())) < 0.7 * frame.time(()):
        profile.notes.append(
            "Experiments and single events are timed by CPU time, which this machine's other work "
            "does not lengthen as it does the ranges' times."
        )
    frame.explanation.findings = findings(frame)
    return frame.explanation
