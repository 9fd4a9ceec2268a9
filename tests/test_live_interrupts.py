"""Ctrl-C, or any signal handler that raises, while the live hook passes its log on."""

import json
import os
import subprocess
import sys

import pytest
from conftest import cli, python
from hypothesis import given, settings
from hypothesis import strategies as st

import rangeprof
from rangeprof.engine.channel import Inbox

# In each frame a KeyboardInterrupt comes at a later call or return within a delivery.
INTERRUPTED = """
import as_gpu
from rangeprof.gl.live import log
log._DELIVER_NS, log._ENTRIES_SIZE = 0, 7 * 24
context = kit.Context(); kit.target(8); gl.glUseProgram(kit.program("void main() {{ colour = uv.xyxy; }}"))
{start}
def interrupt(frame, event, argument):
    global left
    while frame and frame.f_code.co_name != "hand_over":
        frame = frame.f_back
    if frame and (left := left - 1) == 0:
        raise KeyboardInterrupt

interrupts = 0
for left in range(1, 600, 3):
    sys.setprofile(interrupt)
    try:
        try:
            with rangeprof.range("all"):
                draw()
                for _ in range(5):
                    with rangeprof.range("part"):
                        pass
        finally:
            rangeprof.frame()
    except KeyboardInterrupt:
        interrupts += 1
    sys.setprofile(None)
assert interrupts > 5
"""


def saved(script, start="", end=""):
    head = "import sys, kit, rangeprof\nfrom kit import draw, gl"
    return script(head + INTERRUPTED.format(start=start) + end, bare=True)


@pytest.mark.parametrize("way", ["live", "session"])
def test_no_frame_is_joined_to_another_or_counted_twice(way, script, tmp_path):
    file = tmp_path / "result.json"
    if way == "live":
        run = cli("live", "-o", file, saved(script))
    else:
        run = python(saved(script, "it = rangeprof.Session()", f"it.profile().save({str(file)!r})"))
    assert run.returncode == 0, run.stderr
    result = rangeprof.load(file)
    assert [row.path for row in result.ranges] == [(), ("all",), ("all", "part")]
    frames = result.timeline.recent
    assert max(len(frame.spans) for frame in frames) == 7
    starts = [frame.spans[0].cpu_start_ns for frame in frames]
    assert starts == sorted(set(starts))
    assert len(frames) == 200 if way == "live" else 50 < len(frames) <= 200


def test_a_report_is_not_torn_by_a_signal():
    code = """
import signal, sys
from rangeprof.engine.channel import Channel
channel = Channel(1)
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    channel.send(attached=b"\\n" * 10**6)
    signal.pause()
except KeyboardInterrupt:
    channel.send(exited=True)
"""
    inbox = Inbox()
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as process:
        inbox.add(os.read(process.stdout.fileno(), 100))  # the rest does not fit into the pipe
        process.send_signal(2)
        inbox.add(process.stdout.read())
    assert list(iter(inbox.take, None)) == [{"attached": b"\n" * 10**6}, {"exited": True}]


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.binary(max_size=30)), st.integers(1, 40))
def test_reports_come_whole_however_the_pipe_cuts_them(attachments, size):
    stream = b"".join(
        json.dumps({"attached": len(each)}).encode() + b"\n" + each for each in attachments
    )
    inbox, found = Inbox(), []
    for start in range(0, len(stream), size):
        inbox.add(stream[start : start + size])
        found += [report["attached"] or b"" for report in iter(inbox.take, None)]
    assert found == attachments
