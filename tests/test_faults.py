"""A replay that dies, hangs, loses its GPU or is interrupted keeps what it had finished."""

import json
import os
import signal
import time
from pathlib import Path

import fakes
import numpy as np
import pytest
from conftest import KNOWN, NO_CACHES, cli, python, software_only

from rangeprof import CannotMeasureError
from rangeprof.gl import rpcap
from rangeprof.gl.replay import queries
from rangeprof.gl.table import enums as GL
from rangeprof.session.replaying.replay import Replay
from rangeprof.session.replaying.shelf import Shelf

# With five repeats the frame is replayed so: the first check, a warm-up, the times, the statistics
# and the last check. A GPU takes more replays than that.
FIRST_CHECK, WARM_UP, FOURTH_TIME, STATISTICS, LAST_CHECK = 1, 2, 6, 8, 9
pytestmark = software_only


def is_running(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and status.read_text().rpartition(")")[2].split()[0] != "Z"


@pytest.fixture
def struck(saved, tmp_path):
    """Profiles with a fault in some replays, and sees that no process or file is left."""

    def run(action, *replays, target=(saved,), timeout=60):
        (temporary := tmp_path / "tmp").mkdir()
        code = f"at_replays({str(tally := tmp_path / 'tally')!r}, {action}, *{replays})"
        options = "--counters", "gpu_time_ns,vertices", "--repeat", 5, "--timeout", timeout
        env = fakes.environment(code) | {"TMPDIR": str(temporary)}
        done = cli("profile", *options, "--format", "json", *target, env=env)
        assert "Traceback" not in done.stderr
        deadline = time.monotonic() + 10
        while any(map(is_running, tally.read_text().split())):
            assert time.monotonic() < deadline
        assert list(temporary.iterdir()) == []
        return done, json.loads(done.stdout or "null")

    return run


def measured(result):
    return {name: len(samples) for name, samples in result["ranges"][0]["samples"].items()}


@pytest.mark.parametrize(
    ("action", "code"),
    [("crash", "replay-failed"), ("hang", "timed-out"), ("reset()", "gpu-reset")],
)
def test_a_fault_in_a_pass_keeps_those_before_it_and_the_run_goes_on(action, code, struck):
    done, result = struck(action, FOURTH_TIME, timeout=5 if action == "hang" else 60)
    assert done.returncode == 0
    assert 1 <= measured(result)["gpu_time_ns"] <= 3  # one that took no time may be left out
    assert result["ranges"][0]["values"]["vertices"] == 27
    (fault,) = result["replay"]["faults"]
    assert (fault["reason"], result["unavailable"]) == (code, [])
    assert "in pass 4 of 5 for the times" in fault["cause"]
    assert code == "gpu-reset" or "in the range 'outer'" in fault["cause"]
    assert fault["cause"] in result["notes"][0]


def test_a_job_that_dies_with_nothing_finished_is_tried_again(struck):
    done, result = struck("crash", STATISTICS)
    assert (done.returncode, measured(result)) == (0, {"gpu_time_ns": 5, "vertices": 1})
    assert "A new process went on" in result["notes"][0]


def test_a_job_that_dies_twice_costs_only_its_own_counters(struck):
    done, result = struck("crash", STATISTICS, STATISTICS + 2)
    assert (done.returncode, measured(result)) == (3, {"gpu_time_ns": 5})
    assert [(e["counter"], e["reason"]) for e in result["unavailable"]] == [
        ("vertices", "replay-failed")
    ]


def test_a_new_process_that_dies_at_once_leaves_what_was_finished(struck):
    done, result = struck("crash", STATISTICS, STATISTICS + 1)
    assert (done.returncode, measured(result)) == (3, {"gpu_time_ns": 5})


def test_a_death_in_the_last_check_loses_no_pass(struck):
    done, result = struck("crash", LAST_CHECK)
    assert (done.returncode, measured(result)) == (0, {"gpu_time_ns": 5, "vertices": 1})
    assert "Only the check before the passes stands" in result["notes"][0]


def test_a_death_in_the_first_replay_names_the_range(struck):
    done, _ = struck("crash", FIRST_CHECK)
    assert done.returncode == 3
    assert "signal 9 (Killed) in the range 'outer' [replay-failed]" in done.stderr


@pytest.mark.parametrize(
    "fault",
    [
        ("signal_parent(2)", FOURTH_TIME),
        ("outrun_parent()", WARM_UP, FOURTH_TIME),
        ("mid_message()", WARM_UP, FOURTH_TIME),
    ],
)
def test_ctrl_c_keeps_what_is_finished(fault, struck):
    done, result = struck(*fault, target=(KNOWN, "counts"))
    assert (done.returncode, list(measured(result))) == (130, ["gpu_time_ns"])
    assert [(e["counter"], e["reason"]) for e in result["unavailable"]] == [
        ("vertices", "interrupted")
    ]


def test_repeats_that_were_cut_short_in_the_writing_leave_those_before(tmp_path):
    with open(tmp_path / "a", "w+b", 0) as first, open(tmp_path / "b", "w+b", 0) as second:
        for size in range(200):
            shelf = Shelf(first, second)
            for repeats in 1, 2, 3:
                shelf.put((repeats, np.arange(repeats * 9.0)))
            first.truncate(size)
            assert (shelf.take()[0], shelf.take()) == (2, None)
        for repeats in 4, 5, 6:
            shelf.put(repeats)
        assert shelf.take() == 6


@pytest.mark.parametrize(("number", "status"), [(signal.SIGHUP, 129), (signal.SIGKILL, -9)])
def test_a_replay_does_not_outlive_rangeprof(number, status, struck):
    assert struck(f"signal_parent({number:d})", WARM_UP)[0].returncode == status


def test_ctrl_c_in_python_carries_the_profile(saved, tmp_path):
    code = f"""import rangeprof, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    rangeprof.profile({str(saved)!r}, repeat=5)
except KeyboardInterrupt as interrupt:
    print(*interrupt.profile.counters)"""
    env = fakes.environment(f"at_replays({str(tmp_path / 'n')!r}, signal_parent(2), {STATISTICS})")
    assert python("-c", code, env=env).stdout == "gpu_time_ns draws dispatches\n"


def test_a_counter_that_crashes_the_driver_spares_the_others(saved, tmp_path):
    capture, path = rpcap.read(saved), tmp_path / "a.rpcap"
    capture.device = capture.device | {"renderer": "Elsewhere 9000"}
    rpcap.write(capture, path)
    words = "profile", "--counters", "gpu_time_ns,l2_bytes,l1_bytes", "--repeat", 1, path
    done = cli(*words, env=fakes.environment("deadly_counter('l2_bytes')"))
    text = " ".join(done.stdout.split())
    assert done.returncode == 3
    assert text.index("captured on another device") < text.index(" time ") < text.index(" 7 B ")
    assert "Not measured: l2_bytes: the replay was killed" in text
    assert "in pass 2 of 2 for hardware counters [replay-failed]" in text


def test_a_query_that_is_never_answered_names_its_range_and_the_renderer(saved, monkeypatch):
    replay = Replay(lambda: None)
    renderer = replay.open(str(saved), "range", None, None).device["renderer"]
    gl, read, answered = replay.player.gl, replay.player.gl.glGetQueryObjectui64v, set()

    def sluggish(query, what, address):
        if what == GL.QUERY_RESULT:
            answered.add(query)
        if len(answered) < 2 or query in answered:
            read(query, what, address)

    monkeypatch.setattr(gl, "glGetQueryObjectui64v", sluggish)
    monkeypatch.setattr(queries, "_PATIENCE_S", 0.05)
    with pytest.raises(CannotMeasureError) as raised:
        replay.collect(replay.plan(["vertices"], None).jobs[0])
    assert raised.value.reason[:2] == ("query-unanswered", f"{renderer} never answered a query")
    assert replay.frame.trail.place(replay.frame.layout.rows) == "in the range 'outer/quarter'"


@pytest.mark.parametrize("command", ["profile", "live"])
def test_a_full_disk_leaves_the_earlier_result_and_loses_no_run(command, saved, tmp_path):
    (output := tmp_path / "a.json").write_text("earlier")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))"
    env = fakes.environment(f"if not in_process('worker'): {limit}") | NO_CACHES
    target = [saved] if command == "profile" else [KNOWN, "counts"]
    done = cli(command, "--counters", "draws", "-o", output, *target, env=env)
    assert (done.returncode, f"{output}: File too large" in done.stderr) == (2, True)
    assert json.loads(done.stdout)["ranges"][0]["values"]["draws"] == 5
    assert (os.listdir(tmp_path), output.read_text()) == (["a.json"], "earlier")
