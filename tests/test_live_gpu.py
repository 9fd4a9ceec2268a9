"""Live timing and sampling on an NVIDIA GPU, against replays and loads that are known."""

import json
import statistics
import subprocess
import sys
import time
from itertools import pairwise

import pytest
from conftest import DEMOS, PROGRAMS, cli, python

import rangeprof

pytestmark = pytest.mark.gpu
LOADS = str(PROGRAMS / "loads.py")


def live(*words):
    run = cli("live", "--format", "json", *words)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def times(result):
    return {tuple(row["path"]): row["values"]["gpu_time_ns"] for row in result["ranges"]}


def test_live_times_agree_with_replayed_ones_in_a_gpu_bound_frame():
    words = DEMOS / "deferred.py", "--size", "1920x1080", "--frames", "300"
    result = live("--skip", 150, *words)
    replayed = rangeprof.profile(list(map(str, words)), counters="gpu_time_ns", frame=225)
    found = times(result)
    ratios = {
        row.path: found[row.path] / row.values["gpu_time_ns"]
        for row in replayed.ranges
        if row.values["gpu_time_ns"] > 50_000
    }
    print(ratios, result["timeline"]["limits"], result["notes"])
    assert len(ratios) == 9
    assert list(ratios.values()) == pytest.approx([1] * 9, abs=0.05)
    assert result["timeline"]["limit"] == "gpu"
    assert {"gpu_busy", "power_w"} < {track["name"] for track in result["timeline"]["tracks"]}


@pytest.mark.parametrize(
    ("scene", "limit"), [("queued", "gpu"), ("calls", "cpu"), ("sleeps", "cpu")]
)
def test_what_limits_the_frame(scene, limit):
    result = live(LOADS, scene)
    timeline = result["timeline"]
    print(times(result), timeline["limits"], timeline["frame_time_ns"], result["notes"])
    assert (timeline["frames"], timeline["limit"]) == (60, limit)
    for span in timeline["recent"][-1]["spans"]:
        assert span["cpu_start_ns"] - 20_000 < span["gpu_start_ns"] < span["gpu_end_ns"]
    if scene == "sleeps":
        assert times(result)[()] < 1e6


@pytest.mark.parametrize("duty", [0, 50, 100])
def test_gpu_idle_follows_a_known_duty_cycle(duty):
    run = python(LOADS, "duty", duty)
    assert run.returncode == 0, run.stderr
    print(run.stdout)
    assert statistics.mean(json.loads(run.stdout)) == pytest.approx(100 - duty, abs=5)


def test_hardware_counters_count_each_frames_work():
    run = python(LOADS, "threads")
    assert run.returncode == 0, run.stderr
    assert json.loads(run.stdout) == [512 * 512 * draws for draws in (1, 2, 3, 0, 4)]


def test_counters_that_need_more_passes_fail_when_added_and_leave_the_rest():
    with rangeprof.Sampler("instructions", "default", "memory", "clocks") as sampler:
        with pytest.raises(rangeprof.CannotMeasureError) as error:
            sampler.add("sm__throughput")
        assert error.value.reason.code == "several-passes"
        time.sleep(0.01)
        values = sampler.sample()
    print(values)
    assert (None in values.values(), sampler.missing, values["instructions"]) == (False, {}, 0)
    assert 10 < values["temperature_c"] < 100 < values["sm_clock_mhz"]


def test_monitor_sees_another_process(tmp_path):
    saved = tmp_path / "timeline.json"
    counters = "gpu_busy,pixel_threads,dram_util_pct,throttle"
    run = cli("monitor", "--counters", counters, "-o", saved, "--", sys.executable, LOADS, "queued")
    assert run.returncode == 0, run.stderr
    print(cli("report", saved).stdout)
    timeline = rangeprof.load(saved).timeline
    busy, threads, *_ = timeline.tracks
    assert max(busy.values) > 90
    steps = [(b - a) / 1e9 for a, b in pairwise([*threads.times_ns, timeline.duration_ns])]
    total = sum(rate * step for rate, step in zip(threads.values, steps, strict=True))
    assert total == pytest.approx(60 * 4 * 512 * 512, rel=0.05)


def test_a_second_holder_of_the_counters_is_told_why():
    code = "import rangeprof; rangeprof.Sampler('instructions')"
    with rangeprof.Sampler("instructions"):
        run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "[counters-busy]" in run.stderr


def test_samples_that_the_driver_refuses_are_gaps_with_a_reason():
    run = python(LOADS, "refused")
    assert run.returncode == 0, run.stderr
    print(run.stdout)
    values, codes, track, notes = json.loads(run.stdout)
    assert 10 < values[0] < 100
    assert (track, values[1], codes) == (values, None, [[], ["bad-sample"]])
    assert any(note.startswith("Some samples of temperature_c failed") for note in notes)
