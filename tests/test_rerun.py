"""Running a program again for each pass, with OpenCL on the CPU and a simulated sampler."""

import fakes
import pytest
from conftest import PROGRAMS, cli, software_only

import rangeprof

pytest.importorskip("pyopencl")
pytestmark = software_only
THREE_PASSES = "compute_threads,instructions,l2_hit_pct"
TOTAL = sum(8 * (1 + number % 40) for number in range(300)) + 16


@pytest.fixture
def simulate(tmp_path):
    def run(kind, *options, sampler=""):
        (tally := tmp_path / "tally").write_bytes(bytes(4))
        environment = fakes.environment(
            f"import simulated; simulated.sampler('{tally}', {sampler})"
        )
        program, result = (PROGRAMS / "cl_known.py", "ticks", tally, kind), tmp_path / "result.json"
        done = cli("profile", "-o", result, *options, *program, env=environment)
        assert result.exists(), done.stderr
        return done, rangeprof.load(result), len((tmp_path / "tally.runs").read_text())

    return run


def test_each_pass_takes_a_run_and_that_is_said_first(simulate):
    done, profile, runs = simulate("same", "--counters", THREE_PASSES)
    assert (done.returncode, runs, profile.replay["runs"]) == (0, 3, 3)
    assert done.stderr.startswith("rangeprof: This takes 3 runs of the program.")
    assert profile[()].values == {"compute_threads": TOTAL, "instructions": TOTAL, "l2_hit_pct": 50}
    assert profile["row 39", "tick"].values["compute_threads"] == 7 * 320


def test_the_default_set_takes_one_run_and_leaves_out_what_does_not_fit(simulate):
    done, profile, runs = simulate("same", sampler="'AD102'")
    assert (done.returncode, runs, profile[()].values["instructions"]) == (0, 1, TOTAL)
    assert profile.unavailable["shader_threads"].code == "needs-another-run"
    assert profile.unavailable["device_util_pct"].code == "serialised"
    assert profile[()].values["gpu_time_ns"] > 0


def test_frames_after_the_sampled_one_are_timed_as_they_run(simulate):
    _, profile, runs = simulate("frames")
    assert (runs, profile.frame["number"], profile[()].values["instructions"]) == (1, 3, 136)
    assert profile.samples["gpu_time_ns"].shape[1] > 1
    assert profile[()].values["device_util_pct"] > 0


def test_runs_that_differ_are_merged_only_where_they_match(simulate):
    done, profile, _ = simulate("differs", "--counters", THREE_PASSES)
    assert done.returncode == 4
    assert profile.replay["differences"] == [
        "varying/tick (#2 had cs_invocations 8, but 16 in run 2)"
    ]
    assert profile["row 0"].values == {"compute_threads": 64, "instructions": 64, "l2_hit_pct": 50}
    for row in profile["varying"], profile[()]:
        assert row.missing["instructions"].code == "runs-differ"
    assert profile["varying"].values["compute_threads"] == 16  # the first run's own


def test_a_run_that_dies_costs_only_its_own_counters(simulate):
    done, profile, runs = simulate("dies", "--counters", THREE_PASSES)
    assert (done.returncode, runs, profile.replay["runs"]) == (3, 3, 2)
    assert profile[()].values["compute_threads"] == TOTAL
    assert (
        "run 2 of 3: the program was killed by signal 6"
        in profile.unavailable["instructions"].cause
    )


@pytest.mark.parametrize(
    ("fault", "code"),
    [("crash", "replay-failed"), ("hang", "timed-out"), ("simulated.refuse", "sampler-failed")],
)
def test_a_sampler_that_fails_in_mid_run_costs_only_its_counters(simulate, fault, code):
    _, profile, runs = simulate("same", "--timeout", 8, sampler=f"at_window=(100, {fault})")
    assert (runs, profile[()].values["dispatches"]) == (1, 302)
    assert profile.unavailable["instructions"].code == code


def test_another_devices_work_has_no_hardware_counters_and_says_why(tmp_path):
    (tally := tmp_path / "tally").write_bytes(bytes(4))
    environment = fakes.environment(f"import simulated; simulated.sampler('{tally}')")
    words = "--counters", "instructions", "-o", tmp_path / "a.json", PROGRAMS / "cl_known.py"
    cli("profile", *words, "several", env=environment | {"POCL_DEVICES": "basic pthread"})
    why = rangeprof.load(tmp_path / "a.json").ranges[-1].missing["instructions"]
    assert (why.code, why.remedy) == ("unsampled-work", "Pick a device with --device.")


def test_memory_that_is_cleared_at_the_end_is_not_taken_for_idle_traffic(simulate):
    _, profile, _ = simulate("same", sampler=f"clears_at={TOTAL}")
    assert profile[()].values["dram_write_bytes"] == TOTAL


def test_a_named_counter_fails_on_a_shared_gpu_until_runs_agree(simulate):
    words, bursty = ("same", "--counters", "instructions"), "noise=5, noisy=8"
    done, profile, _ = simulate(*words, sampler=bursty)
    assert (done.returncode, profile.unavailable["instructions"].code) == (3, "gpu-shared")
    done, profile, _ = simulate(*words, "--repeat", 2, sampler=bursty)
    assert (done.returncode, profile[()].values["instructions"]) == (0, TOTAL)
    assert profile.replay["gpu_shared"]


def test_a_gpu_that_is_never_idle_gives_no_counts(simulate):
    _, profile, _ = simulate("frames", sampler="noise=5")
    assert profile.unavailable["instructions"].code == "gpu-shared"
    assert profile[()].values["dispatches"] == 7
