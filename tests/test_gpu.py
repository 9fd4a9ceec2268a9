"""Hardware counters and timers on an NVIDIA GPU, against answers that are known in advance."""

import json
import subprocess
import sys
import time

import fakes
import numpy as np
import pytest
from conftest import DEMOS, KNOWN, cli

import rangeprof
from rangeprof.model.counters import PORTABLE, PRESETS
from rangeprof.nvidia import access, sampler, windows
from rangeprof.session.replaying.replay import Replay

pytestmark = pytest.mark.gpu
COPIED = 128 << 20
PEAK = "pct_of_peak_sustained_elapsed"


@pytest.fixture(scope="module")
def captured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpu")

    def capture(*words):
        path = folder / f"{'-'.join(words)}.rpcap"
        return path if path.exists() else rangeprof.capture([KNOWN, *words], path)

    return capture


def opened(path, counters, repeat):
    replay = Replay(lambda: None)
    replay.open(str(path), "range", None, None)
    return replay, replay.plan(counters, repeat).jobs[-1]


def test_the_deferred_demo_has_hardware_counters_for_each_range(tmp_path):
    run = cli("profile", "-o", tmp_path / "result.json", DEMOS / "deferred.py")
    assert run.returncode == 0, run.stderr
    profile = rangeprof.load(tmp_path / "result.json")
    assert profile.replay["matches_original"]
    assert not profile.unavailable
    assert not profile.replay["gpu_shared"]
    assert profile.replay["passes"] >= 4  # the timers, the statistics, and several of the sampler
    assert profile.device["clocks"]["sm_mhz"] > 0.8 * profile.device["clocks"]["sm_max_mhz"]
    for name in "gpu_time_ns", "shader_threads", "instructions", "l2_bytes", "sm_util_pct":
        assert np.all(profile.values(name).filled(0) > 0), name
    for row in profile.ranges:  # a frame that fits in L2 may leave DRAM as good as idle
        assert {why.code for why in row.missing.values()} <= {"below-noise"}
    tops = [row for row in profile.ranges if len(row.path) == 1]
    total = sum(row.values["shader_threads"] for row in tops)
    assert total == pytest.approx(profile[()].values["shader_threads"], rel=0.01)
    assert max(map(len, cli("report", tmp_path / "result.json").stdout.splitlines())) <= 100


def test_a_full_screen_triangle(captured):
    vendor = "sm__threads_launched_shader_ps_killmask_off.sum"
    profile = rangeprof.profile(
        captured("triangle"), counters=["shader", vendor, "raster__cycles_active"]
    )
    values = profile["triangle"].values
    assert values["pixel_threads"] == values[vendor] == values["fs_invocations"] == 512 * 512
    assert (values["vertex_threads"], values["compute_threads"]) == (3, 0)
    assert 60 < values["sm_util_pct"] <= 100  # of the cores that do graphics, and undiluted
    assert profile["nothing"].values["pixel_threads"] == 0
    # This one ticks all the time, on an idle GPU too.
    assert profile["nothing"].missing["raster__cycles_active"].code == "below-noise"


def test_a_copy(captured):
    rates = "dram__bytes.sum.per_second", f"dram__throughput.avg.{PEAK}", "sm__throughput"
    values = rangeprof.profile(captured("copy"), counters=["memory", *rates])["copy"].values
    assert values["dram_read_bytes"] == pytest.approx(COPIED, rel=0.01)
    assert values["l2_bytes"] == pytest.approx(2 * COPIED, rel=0.01)
    bandwidth = 2 * COPIED / (values["gpu_time_ns"] / 1e9)
    assert values["dram_bytes_per_s"] == pytest.approx(bandwidth, rel=0.1)
    assert values[rates[0]] == pytest.approx(bandwidth, rel=0.1)
    assert 60 < values["dram_util_pct"] <= 100
    assert values[rates[1]] == pytest.approx(values["dram_util_pct"], rel=0.03)
    assert 0 < values["sm__throughput"] < values["dram_util_pct"]


def test_every_portable_counter_and_preset(saved):
    profile = rangeprof.profile(saved, counters=[*PRESETS], repeat=1)
    assert {why.code for why in profile.unavailable.values()} == {"not-in-api"}
    assert {PORTABLE[name].source for name in profile.unavailable} == {"queue", "patched"}
    assert profile.counters.keys() | profile.unavailable.keys() == PORTABLE.keys()
    assert profile["threads"].values["compute_threads"] == 320
    assert profile["outer", "quarter"].values["pixel_threads"] == 3 * 64 * 64
    assert profile["empty"].values["instructions"] == 0


def test_a_thousand_ranges(captured):
    counters = [name for name in PRESETS["overview"] if PORTABLE[name].source == "hardware"]
    replay, job = opened(captured("many", "1000"), [*counters, "pixel_threads"], 1)
    ticks = []
    replay.tick = lambda: ticks.append(None)
    collected = replay.collect(job)
    assert len(ticks) == job.passes * job.repeats
    expected = [(1 + i % 32) * 32 for i in range(1000)]
    assert collected.samples["pixel_threads"][:, 0].tolist() == [sum(expected), *expected]


def test_a_parents_traffic_is_not_that_of_its_drained_draws(tmp_path):
    city = rangeprof.capture([DEMOS / "city.py", "--frames", "4", "--draws", "400"], tmp_path / "a")
    whole, split = (
        rangeprof.profile(city, counters="l2_bytes,pixel_threads", by=by)
        for by in ("range", "draw")
    )
    for row in whole.ranges:
        assert split[row.path].values == pytest.approx(row.values, rel=0.1)
    draws = [row.values["pixel_threads"] for row in split.ranges if row.kind == "draw"]
    assert sum(draws) == pytest.approx(whole[()].values["pixel_threads"], rel=0.01)


def test_a_frame_that_is_sampled_in_chunks(captured, monkeypatch):
    monkeypatch.setattr(windows, "_MOST_WINDOWS", 7)
    replay, job = opened(captured("many", "30"), ["pixel_threads", "l2_hit_pct", "l1_bytes"], 1)
    expected = [(1 + i % 32) * 32 for i in range(30)]
    assert replay.collect(job).samples["pixel_threads"][:, 0].tolist() == [sum(expected), *expected]


def test_a_record_buffer_that_overflows_is_enlarged(captured, monkeypatch):
    monkeypatch.setattr(sampler, "first_buffer_size", lambda device, samples: 1 << 18)
    replay, job = opened(captured("many", "1000"), ["pixel_threads"], 1)
    assert replay.collect(job).samples["pixel_threads"][1000, 0] == (1 + 999 % 32) * 32


def test_the_gpus_waiting_for_the_cpu_is_not_timed(captured):
    profile = rangeprof.profile(captured("waits"), counters="gpu_time_ns")
    plain, finish, slow = (
        profile[n].values["gpu_time_ns"] for n in ("plain", "finish", "slow cpu")
    )
    assert finish == pytest.approx(plain, rel=0.1)
    assert slow == pytest.approx(plain, rel=0.1)
    assert profile.notes == ["The time of 'read' includes the GPU's waiting for the CPU."]


def test_a_gpu_that_has_dropped_its_clock_is_warmed_up(captured):
    replay, job = opened(captured("triangle"), ["gpu_time_ns"], 1)
    warm = replay.collect(job).samples["gpu_time_ns"][1, 0]
    time.sleep(4)
    assert replay.collect(job).samples["gpu_time_ns"][1, 0] == pytest.approx(warm, rel=0.03)


def test_a_second_profiler_is_the_reason_given(saved):
    replay = Replay(lambda: None)
    index = access.find(replay.open(str(saved), "range", None, None).device).device
    with sampler.session(index, 1 << 20):
        run = cli("profile", "--format", "json", saved)
        doctor = json.loads(cli("doctor", "--api", "opengl", "--format", "json").stdout)
    cells = doctor["apis"]["opengl"]["features"]
    assert [w["reason"] for cell in cells.values() for w in cell["reasons"]] == ["counters-busy"]
    result = json.loads(run.stdout)
    assert {entry["reason"] for entry in result["unavailable"]} == {"counters-busy"}
    assert (run.returncode, result["ranges"][0]["values"]["gpu_time_ns"] > 0) == (0, True)


@pytest.mark.parametrize("pause_s", [0, 0.05])
def test_with_another_process_on_the_gpu_figures_are_right_or_marked(pause_s, captured, script):
    load = script(f"""
        gl.glUseProgram(kit.program(
            "void main() {{ for (int i = 0; i < 9999; i++) colour = sin(colour + uv.x); }}"))
        print(flush=True)
        while True:
            for _ in range(10):
                draw()
            gl.glFinish()
            time.sleep({pause_s})
    """)
    capture = captured("triangle")
    alone = rangeprof.profile(capture, counters="shader,l2_bytes")
    assert not alone.replay["gpu_shared"]
    with subprocess.Popen([sys.executable, load], stdout=subprocess.PIPE) as other:
        try:
            other.stdout.readline()
            profile = rangeprof.profile(capture, counters="shader,overview")
        finally:
            other.kill()
    values = profile["triangle"].values
    print(values, profile.notes, *profile.unavailable)
    assert values["fs_invocations"] == 512 * 512
    if pause_s:
        assert values["pixel_threads"] == 512 * 512
        assert profile.replay["gpu_shared"]
        for name, true in alone["triangle"].values.items():
            if name in values:
                assert values[name] == pytest.approx(true, rel=0.03), name
            else:
                assert (profile.unavailable | profile["triangle"].missing)[
                    name
                ].code == "gpu-shared"
        assert "gpu_time_ns" in values
        assert any("Another process" in note for note in profile.notes)
    else:
        assert {profile.unavailable[n].code for n in ("pixel_threads", "gpu_time_ns")} == {
            "gpu-shared"
        }


def test_a_replay_that_is_killed_while_it_holds_the_sampler(saved, tmp_path):
    # In the first pass, and in a new process's third.
    env = fakes.environment(f"at_replays({str(tmp_path / 'tally')!r}, crash, 2, 6)")
    words = "--counters", "pixel_threads", "--repeat", 5, "--format", "json"
    result = json.loads(cli("profile", *words, saved, env=env).stdout)
    assert [fault["reason"] for fault in result["replay"]["faults"]] == ["replay-failed"] * 2
    assert "in the range 'outer', in pass 1 of 5" in result["replay"]["faults"][0]["cause"]
    assert result["ranges"][2]["samples"]["pixel_threads"][0] == 3 * 64 * 64
