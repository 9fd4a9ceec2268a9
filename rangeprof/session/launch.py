"""Running a program with agents inside it, and hearing their reports."""

import json
import os
import select
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from .children import ROOT, stop
from .target import Program

_CLEAN_UP_S = 10.0
_POLL_S = 0.02


class Running(NamedTuple):
    process: "subprocess.Popen[bytes]"
    pipe: int

    def reports(self) -> Iterator[dict[str, Any] | None]:
        """Each report, and None whenever none is waiting, until the program has ended."""
        unread, watched = bytearray(), [self.pipe]
        while True:
            ended = self.process.poll() is not None  # before reading, so that none is missed
            if select.select(watched, [], [], 0 if ended else _POLL_S)[0]:
                unread += (chunk := os.read(self.pipe, 1 << 16))
                if b"\n" in chunk:
                    *lines, unread = unread.split(b"\n")
                    yield from map(json.loads, lines)
                watched *= bool(chunk)
            elif ended:
                return
            else:
                yield None


@contextmanager
def launched(
    program: Program, agents: dict[str, dict[str, Any]], output_to_stderr: bool
) -> Iterator[Running]:
    """Start the program, and stop it at the end of the block if it still runs.

    `agents` has, for each "module:callable", its keyword arguments. Each is called inside the
    program, before it starts, with an `engine.channel.Channel` first.
    """
    reports, pipe = os.pipe()
    own = {name: os.environ[name] for name in ["PYTHONPATH"] if name in os.environ}
    settings = {"agents": agents, "pipe": pipe, "root": ROOT, "folder": program.folder}
    search = [str(Path(__file__).with_name("boot")), *filter(None, own.values())]
    boot = {
        "PYTHONPATH": os.pathsep.join(search),
        "RANGEPROF_AGENT": json.dumps(settings | {"environment": own}),
    }
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with open(reports, "rb", buffering=0):
        with open(pipe, "wb"):
            process = subprocess.Popen(
                [sys.executable, *program.arguments],
                env=os.environ | boot,
                pass_fds=[pipe],
                preexec_fn=heed if signal.getsignal(signal.SIGINT) is signal.SIG_IGN else None,
                stdout=2 if output_to_stderr else None,
            )
        try:
            yield Running(process, reports)
        finally:
            # SIGINT lets `finally` blocks and atexit handlers run.
            stop(process, (signal.SIGINT, _CLEAN_UP_S), (signal.SIGTERM, 2))
