"""Running the program under the recorder until a frame is captured, and then letting it go."""

import json
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ..model.choices import TIMEOUT_S
from ..model.errors import CannotMeasureError, InputError, cannot
from ..model.reasons import Reason
from .children import ROOT, ending, stop
from .target import Program

GRACE_S = 2.0  # for a program to end by itself once its frame is captured
_IDLE_S = 10.0  # without a new frame, after which the latest one is taken
_PATIENCE_FOR_MARKS_S = 60.0  # for the first rangeprof.frame() of a script that has one
_CLEAN_UP_S = 10.0
_POLL_S = 0.02


@dataclass(frozen=True)
class Options:
    frame: int | None = None
    frame_end: str | None = None
    wait: bool = False
    timeout: float = TIMEOUT_S
    output_to_stderr: bool = False  # the program's, to keep it out of a result on stdout


class Recorded(NamedTuple):
    frame: dict[str, Any]
    environment: dict[str, str]  # the graphics driver's variables, which the program may have set


def record(program: Program, path: Path, options: Options, say: Callable[[str], None]) -> Recorded:
    """Write a capture to `path`."""
    reports, pipe = os.pipe()
    patience = _PATIENCE_FOR_MARKS_S * program.marks_frames
    choice = {"frame": options.frame, "frame_end": options.frame_end, "patience": patience}
    agent = {"pipe": pipe, "path": str(path), "title": program.title, **choice}
    own = {name: os.environ[name] for name in ["PYTHONPATH"] if name in os.environ}
    settings = {"agent": agent, "root": ROOT, "folder": program.folder, "environment": own}
    search = [str(Path(__file__).with_name("boot")), *filter(None, own.values())]
    boot = {"PYTHONPATH": os.pathsep.join(search), "RANGEPROF_AGENT": json.dumps(settings)}
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with open(reports, "rb", buffering=0) as stream:
        with open(pipe, "wb"):
            process = subprocess.Popen(
                [sys.executable, *program.arguments],
                env=os.environ | boot,
                pass_fds=[pipe],
                preexec_fn=heed if signal.getsignal(signal.SIGINT) is signal.SIG_IGN else None,
                stdout=2 if options.output_to_stderr else None,
            )
        try:
            state = _follow(process, stream.fileno(), options, max(patience, _IDLE_S))
            status = process.poll()
        finally:
            # SIGINT lets `finally` blocks and atexit handlers run.
            stop(process, (signal.SIGINT, _CLEAN_UP_S), (signal.SIGTERM, 2))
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


def _follow(
    process: "subprocess.Popen[bytes]", reports: int, options: Options, idle: float
) -> dict[str, Any]:
    """The recorder's reports, merged, once the program has ended or is due to be stopped."""
    state: dict[str, Any] = {}
    unread, watched = b"", [reports]
    heard = advanced = time.monotonic()  # any report, and one that told something new
    while True:
        ended = process.poll() is not None  # before reading, so that no last report is missed
        if select.select(watched, [], [], 0 if ended else _POLL_S)[0]:
            chunk = os.read(reports, 1 << 16)
            *lines, unread = (unread + chunk).split(b"\n")
            for report in map(json.loads, lines):
                heard = time.monotonic()
                if state | report != state and not state.get("settled"):
                    advanced = heard
                state |= report
            if not chunk:
                watched = []
            continue
        now = time.monotonic()
        if state.get("settled"):
            over = state.get("waited") or now - advanced > GRACE_S
        else:
            over = now - advanced > options.timeout or (state.get("draws") and now - heard > idle)
        if ended or (over and not (options.wait and state.get("outcome"))):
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
