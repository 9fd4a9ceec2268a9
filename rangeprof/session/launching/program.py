"""Running the program under the recorder until a frame is captured, and then letting it go."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

from ...gl.capture.ends import PATIENCE_FOR_MARKS_S
from ...model.errors import CannotMeasureError, InputError, cannot
from ...model.reasons import Reason
from ..children import ending
from . import display
from .deadlock import Deadlock
from .launch import Running, launched
from .options import Options
from .target import Program
from .trigger import Trigger

GRACE_S = 2.0  # for a program to end by itself once its frame is captured
_IDLE_S = 10.0  # without a new frame, after which the latest one is taken
_START_S = 20.0  # for the hook to be loaded into a native program
_LOOK_S = 0.1  # between looks at the libraries of a native program that has not drawn
_NOT_LOADED = 127  # the dynamic loader's exit status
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
    patience = PATIENCE_FOR_MARKS_S * program.calls("frame")
    triggered = options.trigger or (not options.frame and program.calls("trigger"))
    sign = path.with_name(f"{path.name}.now")
    choice = {"frame": options.frame, "frame_end": options.frame_end, "patience": patience}
    settings = {"path": str(path), "title": program.title, "trigger": triggered and str(sign)}
    with ExitStack() as held:
        held.callback(sign.unlink, missing_ok=True)
        trigger = Trigger(sign, held) if options.trigger else None
        if trigger:
            say(f"To capture a frame, {', or '.join(trigger.ways)}.")
        with launch(program, {_RECORDER: settings | choice}, options.output_to_stderr) as running:
            state = _follow(running, program, options, max(patience, _IDLE_S), trigger)
            status = running.status
    if "input_error" in state:
        raise InputError(state["input_error"])
    if "write_error" in state:
        raise InputError(f"cannot write the capture in {path.parent}: {state['write_error']}")
    outcome = state.get("outcome")
    if not isinstance(outcome, dict):
        if outcome:
            raise CannotMeasureError(Reason(*outcome))
        raise _nothing(state, status, program, options, triggered)
    if status and options.must_succeed:
        raise cannot("side-failed", f"{program.title} {ending(status)}")
    if "remark" in state:
        say(state["remark"])
    if status is None:
        if not state.get("settled"):
            say(f"The program went quiet, so frame {outcome['number']} was taken as its last.")
        elif state.get("waited"):
            say("No swap or rangeprof.frame() came, so readbacks end frames; see --frame-end.")
        say("Stopped the program once the frame was captured; --wait lets it finish.")
    elif status:
        say(f"The program {ending(status)} after frame {outcome['number']} was captured.")
    return Recorded(outcome, state["environment"])


def _follow(
    running: Running, program: Program, options: Options, idle: float, trigger: Trigger | None
) -> dict[str, Any]:
    """The recorder's reports, merged, once the program has ended or is due to be stopped."""
    deadlock, looked = Deadlock(), 0.0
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
        if trigger:
            trigger.poll()
        silent = not program.native and "gil" in state and now - heard > 1
        if silent and deadlock.found(running.process.pid, state["gil"]):
            running.process.kill()  # it could run no handler
            raise cannot("gil-deadlock")
        if program.native and not state.get("worked") and now - looked > _LOOK_S:
            looked = now
            with suppress(OSError):
                maps = Path(f"/proc/{running.pid}/maps").read_text(errors="replace").split()
                state["libraries"] = state.get("libraries", set()) | set(maps)
        if program.native and not state.get("hooked") and now - heard > _START_S:
            raise _unhooked(program)
        if state.get("settled"):
            over = state.get("waited") or now - advanced > GRACE_S
        else:
            over = now - advanced > options.timeout or (state.get("draws") and now - heard > idle)
        if over and not (options.wait and state.get("outcome")):
            break
    return state


def _unhooked(program: Program) -> CannotMeasureError:
    return cannot("unhookable", f"{program.title} has a Python of its own, or cannot load this one")


def _nothing(
    state: dict[str, Any], status: int | None, program: Program, options: Options, triggered: bool
) -> CannotMeasureError:
    from ..rerunning.detect import native_reason  # which builds on this module

    frames = state.get("frames", 0)
    if not state.get("context") and (other := native_reason(state.get("libraries", ()))):
        return CannotMeasureError(other)
    if status is None:
        if state.get("worked") and not frames:
            return cannot(
                "no-frame-end", f"draws were seen, but no frame ended in {options.timeout:g} s"
            )
        return cannot("timed-out", f"the program ended no frame for {options.timeout:g} s")
    if program.native and not state.get("hooked") and status != _NOT_LOADED:
        return _unhooked(program)
    if display.was_missed(state):
        return cannot("no-display", "the program's window")
    if status and program.trace:
        return cannot("replay-failed", f"of the trace {ending(status)}")
    if status:
        return cannot("program-failed", ending(status))
    if not state.get("hooked"):
        return cannot("program-failed", "could not load the recorder, and ended")
    if not state.get("context"):
        return cannot("no-gl", "ended")
    if not state.get("worked"):
        return cannot("no-work", "the program ended without a draw, dispatch, clear or copy")
    if triggered:
        return cannot("frame-not-reached", "the program ended before a triggered frame did")
    if not state.get("exited") and not options.frame:
        return cannot(
            "no-frame-end", "draws were seen, but the program left through os._exit or exec"
        )
    count = f"{'' if state.get('exited') else 'at least '}{frames} frame{'s' * (frames != 1)}"
    return cannot(
        "frame-not-reached", f"the program ended after {count}, short of frame {options.frame}"
    )
