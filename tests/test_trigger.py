"""Choosing the frame while the program runs."""

import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import time

import pytest
from conftest import cli

import rangeprof

ENDLESS = """
    for frame in range(1, 10**9):
        frame == 50 and print("running", file=sys.stderr, flush=True)
        push("pass"); draw(); gl.glPopDebugGroup(); context.swap(); time.sleep(0.002)
"""


@pytest.mark.parametrize(
    ("body", "number"),
    [
        ("frame == 40 and rangeprof.trigger(); [draw() for _ in range(frame)]; context.swap()", 40),
        (
            "[(draw(), n == 7 and frame == 40 and rangeprof.trigger()) for n in range(frame)]; context.swap()",
            41,
        ),
        ("[draw() for _ in range(frame)]; frame == 40 and rangeprof.trigger(); gl.glFinish()", 41),
    ],
)
def test_from_code(body, number, script):
    program = script(f"for frame in range(1, 60):\n    {body}")
    profile = rangeprof.profile(program, counters="draws")
    assert (profile.frame["number"], profile[()].values["draws"]) == (number, number)
    assert rangeprof.profile(program, frame=5, counters="draws")[()].values["draws"] == 5


def test_a_trigger_that_never_comes(script):
    run = cli("profile", "--trigger", script("draw(); context.swap()"))
    assert (run.returncode, "before a triggered frame" in run.stderr) == (3, True)
    assert cli("profile", "--trigger", "--frame", 2, script("")).returncode == 2


@pytest.mark.parametrize("way", ["signal", "enter", "key"])
def test_from_outside(way, script, request):
    if way == "key":
        request.getfixturevalue("display")
        shutil.which("xdotool") or pytest.skip("needs xdotool")
    ours, theirs = pty.openpty()
    words = "profile", "--trigger", "--counters", "draws", "--format", "json", script(ENDLESS)
    pipes = {"stdin": theirs, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-m", "rangeprof", *words], **pipes) as run:
        assert f"kill -USR1 {run.pid}" in run.stderr.readline()
        assert run.stderr.readline() == "running\n"
        if way == "signal":
            run.send_signal(signal.SIGUSR1)
        elif way == "enter":
            os.write(ours, b"\n")
        else:
            subprocess.run(["xdotool", "keydown", "F12"], check=True)
            time.sleep(1)
            subprocess.run(["xdotool", "keyup", "F12"], check=True)
        result = json.loads(run.communicate(timeout=120)[0])
    os.close(ours), os.close(theirs)
    assert result["frame"]["number"] >= 50
    assert [row["path"] for row in result["ranges"]] == [[], ["pass"]]
