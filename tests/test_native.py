"""Native programs run as they would alone, and those that cannot be hooked are told so."""

import os
import shutil
import struct
import subprocess
import sys
import sysconfig

import pytest
from conftest import KNOWN, PROGRAMS, cli

import rangeprof

needs_gears = pytest.mark.skipif(not shutil.which("glxgears"), reason="needs mesa-utils")


def test_the_programs_locale_signals_files_and_environment_are_its_own(tmp_path):
    look = "grep -E '^Sig(Blk|Ign|Cgt)' /proc/self/status; echo é | wc -m; env | grep -v -e ^LD_PRELOAD -e ^PYTHONPATH -e ^RANGEPROF_AGENT -e ^__GLVND -e ^_= | sort | md5sum"
    command = (
        "sh",
        "-c",
        f"{look}; exec 3>/dev/null; echo kept >&3; {sys.executable} -c 'print(7)'; cat",
    )
    environment = os.environ | {"LC_ALL": "C.UTF-8"}
    alone = subprocess.run(command, capture_output=True, text=True, input="in", env=environment)
    run = cli("capture", "-o", tmp_path / "a.rpcap", "--", *command, input="in", env=environment)
    assert (run.stdout, run.returncode, "[no-gl]" in run.stderr) == (alone.stdout, 3, True)
    assert alone.stdout.endswith("7\nin")


@needs_gears
def test_a_script_is_followed_to_the_process_that_draws_which_is_stopped(display, tmp_path):
    (script := tmp_path / "start.sh").write_text(
        f"#!/bin/sh\nglxinfo -B >/dev/null\nglxgears & echo $! > {tmp_path}/pid\nwait\n"
    )
    script.chmod(0o755)
    profile = rangeprof.profile(["--", script], counters="draws")
    assert (profile[()].values["draws"], profile.frame["program"]) == (18, "start.sh")
    assert not os.path.exists(f"/proc/{(tmp_path / 'pid').read_text().strip()}/fd/0")


@needs_gears
def test_a_native_program_without_a_display():
    run = cli("profile", "--", "glxgears")
    assert (run.returncode, "[no-display]" in run.stderr) == (3, True), run.stderr


def test_what_a_stopped_script_had_started_is_stopped_too():
    run = cli("profile", "--timeout", 2, "--", "sh", "-c", "sleep 999 & wait")
    assert "[timed-out]" in run.stderr  # which could not be read while `sleep` held the pipe


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize("way", ["font", "flush", "fork"])
def test_a_c_program(way, display, tmp_path):
    linking = "-Wl,-z,now", "-l:libGL.so.1", "-l:libX11.so.6"
    subprocess.run(["cc", PROGRAMS / "on_x.c", "-o", tmp_path / "on_x", *linking], check=True)
    counters = "draws,samples_passed"
    profile = rangeprof.profile([tmp_path / "on_x", way], frame=4, counters=counters, timeout=60)
    assert profile.replay["matches_original"]
    draws, samples = profile[()].values.values()
    assert (draws >= 5 and 40 < samples < 200) if way == "font" else (draws, samples) == (1, 4096)


@needs_gears
def test_a_script_that_leaves_its_program_in_the_background(display):
    line = "env --default-signal glxgears >/dev/null 2>&1 &"
    assert rangeprof.profile(["--", "sh", "-c", line], counters="draws")[()].values["draws"] == 18


def test_a_python_that_a_script_starts_is_followed_and_has_its_own_environment(tmp_path):
    (tmp_path / "json.py").write_text("own = True")
    (tmp_path / "game.py").write_text(
        f"""import json, os, runpy, sys
assert json.own and not [entry for entry in sys.path if entry.endswith("boot")]
sys.argv[1:] = ["counts"]
sys.path.append({str(PROGRAMS)!r})
runpy.run_path({str(KNOWN)!r}, run_name="__main__")
print([os.environ.get(name) for name in ("PYTHONPATH", "LD_PRELOAD", "RANGEPROF_AGENT")])"""
    )
    python = sys.executable
    line = f"{python} -c 'print(1)'; PYTHONPATH=$PYTHONPATH:lib {python} {tmp_path}/game.py; echo 2"
    options = "--counters", "draws", "--by", "line", "-o", tmp_path / "a.json", "--wait"
    environment = os.environ | {"PYTHONPATH": "src"}
    run = cli("profile", *options, "--", "sh", "-c", line, env=environment)
    assert (run.returncode, run.stdout) == (0, "1\n['src:lib', None, None]\n2\n"), run.stderr
    direct = rangeprof.profile([KNOWN, "counts"], counters="draws", by="line")
    assert rangeprof.load(tmp_path / "a.json").ranges == direct.ranges


@pytest.mark.parametrize("command", ["profile", "live"])
@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("exit 1", "program-failed"),
        (f"{sys.executable} -c 'import glfw, misspelt'", "program-failed"),
        (f"{sys.executable} -c 'import glfw; assert glfw.init()'", "no-display"),
    ],
)
def test_the_display_is_blamed_only_where_a_window_was_wanted(command, line, code):
    run = cli(command, "--", "sh", "-c", line)
    assert (run.returncode, f"[{code}]" in run.stderr) == (3, True), run.stderr


def test_python_after_the_two_dashes_is_run_as_python():
    profile = rangeprof.profile(
        ["--", sys.executable, KNOWN, "counts"], counters="draws", by="line"
    )
    assert "known.py:" in profile.ranges[1].path[0]


@pytest.mark.parametrize(
    ("width", "machine", "message"),
    [(1, 3, "is a 32-bit program"), (2, 183, "another processor"), (2, 62, "is linked statically")],
)
def test_what_cannot_be_hooked_points_to_apitrace(width, machine, message, tmp_path):
    header = struct.pack("<4sB13xH12xQ14xHH6x", b"\x7fELF", width, machine, 64, 56, 1)
    (program := tmp_path / "game").write_bytes(header + struct.pack("<I52x", 1))
    program.chmod(0o755)
    run = cli("profile", "--", program)
    assert (
        run.returncode,
        message in run.stderr,
        "[unhookable]. Record it with `apitrace" in run.stderr,
    ) == (
        3,
        True,
        True,
    )


def test_a_python_without_a_shared_library(monkeypatch):
    monkeypatch.setitem(sysconfig.get_config_vars(), "INSTSONAME", "libpython0.so")
    with pytest.raises(rangeprof.CannotMeasureError, match=r"no shared library.*\[unhookable\]"):
        rangeprof.profile(["--", "true"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--", "no-such-game"], "was not found"),
        (["--", __file__ + "x"], "was not found"),
        (["sh"], "put -- before it"),
    ],
)
def test_a_wrong_command(words, message):
    run = cli("profile", *words)
    assert (run.returncode, message in run.stderr) == (2, True), run.stderr
