"""Running the program under the recorder until a frame is captured, and then letting it go."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

from ..model.errors import CannotMeasureError, InputError, cannot
from ..model.reasons import Reason
from .children import ending
from .launch import Running, launched
from .options import Options
from .target import Program

GRACE_S = 2.0  # for a program to end by itself once its frame is captured
_IDLE_S = 10.0  # without a new frame, after which the latest one is taken
_PATIENCE_FOR_MARKS_S = 60.0  # for the first rangeprof.frame() of a script that has one
_RECORDER = "rangeprof.gl.capture.agent:Agent"


class Recorded(NamedTuple):
    frame: dict[str, Any]
    environment: dict[str, str]  # the graphics driver's variables, which the program may have set


def record(
    program: Program,
    path: Path,
    options: Options,
    say: Callable[[str], None],
    launch: Callable[..., AbstractContextManager[Running]] = launched,
) -> Recorded:
    """Write a capture to `path`."""
    patience = _PATIENCE_FOR_MARKS_S * program.calls("frame")
    choice = {"frame": options.frame, "frame_end": options.frame_end, "patience": patience}
    agents = {_RECORDER: {"path": str(path), "title": program.title, **choice}}
    with launch(program, agents, options.output_to_stderr) as running:
        state = _follow(running, options, max(patience, _IDLE_S))
        status = running.process.poll()
    if "write_error" in state:
        raise InputError(f"cannot write the capture in {path.parent}: {state['write_error']}")
    outcome = state.get("outcome")
    if not isinstance(outcome, dict):
        raise CannotMeasureError(Reason(*outcome)) if outcome else _nothing(state, status, options)
    if status is None:
        if not state.get("settled"):
            say(f"The program went quiet, so frame {outcome['number']} was taken as its last.")
        elif state.get("waited"):
            say("No swap or rangeprof.frame() came, so readbacks end frames; see --frame-end.")
        say("Stopped the program once the frame was captured; --wait lets it finish.")
    elif status:
        say(f"The program {ending(status)} after frame {outcome['number']} was captured.")
    return Recorded(outcome, state["environment"])


def _follow(running: Running, options: Options, idle: float) -> dict[str, Any]:
    """The recorder's reports, merged, once the program has ended or is due to be stopped."""
    state: dict[str, Any] = {}
    heard = advanced = time.monotonic()  # any report, and one that told something new
    for report in running.reports():
        now = time.monotonic()
        if report is not None:
            heard = now
            if state | report != state and not state.get("settled"):
                advanced = now
            state |= report
            continue
        if state.get("settled"):
            over = state.get("waited") or now - advanced > GRACE_S
        else:
            over = now - advanced > options.timeout or (state.get("draws") and now - heard > idle)
        if over and not (options.wait and state.get("outcome")):
            break
    return state


def _nothing(state: dict[str, Any], status: int | None, options: Options) -> CannotMeasureError:
    frames = state.get("frames", 0)
    if status is None:
        if state.get("worked") and not frames:
            return cannot(
                "no-frame-end", f"draws were seen, but no frame ended in {options.timeout:g} s"
            )
        return cannot("timed-out", f"the program ended no frame for {options.timeout:g} s")
    if status:
        return cannot("program-failed", ending(status))
    if not state.get("hooked"):
        return cannot("program-failed", "could not load the recorder, and ended")
    if not state.get("context"):
        return cannot("no-gl", "ended")
    if not state.get("worked"):
        return cannot("no-work", "the program ended without a draw, dispatch, clear or copy")
    if not state.get("exited") and not options.frame:
        return cannot(
            "no-frame-end", "draws were seen, but the program left through os._exit or exec"
        )
    count = f"{'' if state.get('exited') else 'at least '}{frames} frame{'s' * (frames != 1)}"
    return cannot(
        "frame-not-reached", f"the program ended after {count}, short of frame {options.frame}"
    )
