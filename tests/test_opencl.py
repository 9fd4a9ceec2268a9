"""OpenCL programs on whichever device there is, against known answers."""

import json
import os
import signal
import subprocess
import sys

import pytest
from conftest import DEMOS, PROGRAMS, cli, software_only

import rangeprof

pytest.importorskip("pyopencl")
KNOWN = str(PROGRAMS / "cl_known.py")


@pytest.fixture(scope="module")
def counts(tmp_path_factory):
    result = tmp_path_factory.mktemp("opencl") / "counts.json"
    run = cli("profile", "--counters", "utilisation,cs_invocations", "-o", result, KNOWN, "counts")
    assert (run.returncode, run.stdout) == (0, "right\n"), run.stderr
    return rangeprof.load(result)


def test_each_kernel_and_transfer_of_queues_without_profiling(counts):
    names = "dispatches", "cs_invocations", "transfer_bytes"
    assert {"/".join(r.path): (r.count, *map(r.values.get, names)) for r in counts.ranges} == {
        "": (1, 5, 4 * 4096 + 256, 2 * 16384 + 1280),
        "write buffer": (1, 0, 0, 16384),
        "double": (1, 3, 3 * 4096, 0),
        "double/twice": (3, 3, 3 * 4096, 0),
        "read buffer": (1, 0, 0, 16384),
        "second": (1, 2, 4096 + 256, 1280),
        "second/spin": (1, 1, 4096, 0),
        "second/copy buffer": (1, 0, 0, 1024),
        "second/fill buffer": (1, 0, 0, 256),
        "second/twice": (1, 1, 256, 0),
    }
    leaves = [row for row in counts.ranges if row.path and row.path[-1] not in ("double", "second")]
    assert max(leaves, key=lambda row: row.values["gpu_time_ns"]).path == ("second", "spin")
    assert (counts.device["api"], counts.frame["ended_by"]) == ("opencl", "exit")


def test_the_timeline_has_four_stamps_for_each_command_on_its_queue(counts):
    ran = [event for event in counts.timeline.events if "path" in event.details]
    assert [event.track[-7:] for event in ran] == ["queue 1"] * 5 + ["queue 2"] * 4
    for event in ran:
        assert (
            0
            <= event.details["queued_ns"]
            <= event.details["submitted_ns"]
            <= event.start_ns
            <= event.end_ns
        )
    assert ran[5].end_ns - ran[5].start_ns == counts["second", "spin"].values["gpu_time_ns"]
    assert len(counts.timeline.events) == 3 * len(ran)


@pytest.mark.alone
def test_utilisation_follows_the_load():
    profile = rangeprof.profile([KNOWN, "idle"], counters="utilisation")
    busy, half = (profile[name].values["device_util_pct"] for name in ("busy", "half"))
    assert 0 < half < 70 < busy <= 100


@software_only
def test_each_of_several_devices_is_named(monkeypatch):
    monkeypatch.setenv("POCL_DEVICES", "basic pthread")
    profile = rangeprof.profile([KNOWN, "several"], counters="cs_invocations")
    first, second = profile.device["devices"]
    assert (first["renderer"][:5], second["renderer"][:7]) == ("basic", "pthread")
    for device, items in (first, 64), (second, 128):
        name = f"{device['renderer']} on Portable Computing Language"
        assert profile[name, "twice"].values["cs_invocations"] == items
    chosen = rangeprof.profile([KNOWN, "several"], counters="cs_invocations", device="PTHREAD")
    assert (chosen.device["index"], chosen[()].values["cs_invocations"]) == (1, 128)


def test_a_frame_by_number_and_rows_by_line():
    profile = rangeprof.profile([KNOWN, "growing"], counters="cs_invocations", frame=5, by="line")
    assert profile.ranges[1].path[0].startswith("programs/cl_known.py:")
    assert (profile.frame["number"], profile[()].values["cs_invocations"]) == (5, 5 * 64)
    with pytest.raises(
        rangeprof.CannotMeasureError, match="ended after 8 frames, short of frame 9"
    ):
        rangeprof.profile([KNOWN, "growing"], counters="cs_invocations", frame=9)


def test_ctrl_c_ends_an_endless_program_and_keeps_its_work(script):
    program = script(
        "import cl_known\ns = cl_known.Scene()\nfor n in range(10**9):\n s.spin(2000).wait()\n n == 3 and print(flush=True)",
        bare=True,
    )
    command = (
        sys.executable,
        "-m",
        "rangeprof",
        "profile",
        "--counters",
        "dispatches",
        "--format",
        "json",
        program,
    )
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as run:
        run.stderr.readline()
        os.killpg(run.pid, signal.SIGINT)
        result = json.loads(run.communicate(timeout=60)[0])
    assert (run.returncode, result["frame"]["ended_by"]) == (130, "interrupt")
    assert result["ranges"][1]["values"]["dispatches"] >= 4


@software_only
@pytest.mark.alone
def test_check_catches_a_kernel_that_takes_four_times_as_long():
    options = "--counters", "gpu_time_ns", "--time-limit", "120"
    run = cli("check", *options, f"{KNOWN} frames", f"{KNOWN} slower")
    assert (run.returncode, "step/spin: regressed" in run.stdout) == (1, True), run.stdout


def test_the_demo(capfd):
    profile = rangeprof.profile([DEMOS / "cl_blur.py", "--side", "64"])
    assert float(capfd.readouterr().out.split()[5]) < 1e-5
    assert profile["separable", "line"].values["cs_invocations"] == 2 * 64 * 64
    assert profile[()].values["device_util_pct"] > 0
    assert "draws" not in profile.unavailable
