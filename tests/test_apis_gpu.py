"""Vulkan, OpenCL and CUDA on an NVIDIA GPU, against known answers and Nsight Compute."""

import csv
import json
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest
from conftest import PROGRAMS, cli

import rangeprof
from rangeprof.cuda.patching import METRICS

pytestmark = pytest.mark.gpu
COPIED, THREADS = 1 << 30, 1 << 20
BINDINGS = {"vk": "wgpu", "cl": "pyopencl", "cu": "cupy"}


def scene(api, name, *needs):
    for module in BINDINGS[api], *needs:
        if not find_spec(module):
            pytest.skip(f"needs {module}")
    return [str(PROGRAMS / f"{api}_known.py"), name]


@pytest.mark.parametrize("api", BINDINGS)
def test_a_copy_has_exact_threads_and_its_bytes(api):
    profile = rangeprof.profile(scene(api, "copy"))
    assert (profile.replay["runs"], profile.device["software"]) == (1, False)
    values = profile["copy"].values
    assert values["shader_threads"] == values["cs_invocations"] == COPIED // 16
    assert values["dram_read_bytes"] == pytest.approx(COPIED, rel=0.01)
    # The first copy has left as much in the L2 cache for this one to write as this one leaves.
    assert values["dram_write_bytes"] == pytest.approx(COPIED, rel=0.01)
    assert 50 < values["dram_util_pct"] <= 100
    if api == "vk":
        assert profile["first"].values["shader_threads"] == COPIED // 16  # without wgpu's zeroing
        assert profile["triangle"].values["shader_threads"] == 64 * 64 + 3
    if api == "cu":
        assert profile["many", "move32"].count == 600
        assert profile["many"].values["shader_threads"] == 600 * 256
        assert profile["linger"].values["shader_threads"] == 32
        moved = {
            r.path[1]: r.values["transfer_bytes"]
            for r in profile.ranges
            if r.path[:-1] == ("transfers",)
        }
        assert moved == {
            "copy host to device": 8000,
            "copy device to host": 8000,
            "copy device to device": COPIED,
            "memset": 4096,
        }


def test_cuda_counts_equal_nsight_computes(capfd):
    program = scene("cu", "widths")
    profile = rangeprof.profile(program, counters="instructions,widths", by="draw")
    said = capfd.readouterr()
    assert (said.out, profile.replay["runs"]) == ("right\n" * 2, 2)
    assert ("2 runs" in said.err, "watchdog" in said.err) == (True, True)
    for bits in 8, 16, 32, 64, 128:
        values, warps = profile[f"move{bits} #1"].values, THREADS // 32
        expected = {"global_loads": warps, "global_stores": warps, f"memory_{bits}b": 2 * warps}
        assert {name: values[name] for name in METRICS} == dict.fromkeys(METRICS, 0) | expected
    if not shutil.which("ncu"):
        pytest.skip("needs Nsight Compute")
    names = {"instructions": "sm__inst_executed.sum"} | {k: f"{v}.sum" for k, v in METRICS.items()}
    options = (
        "--clock-control",
        "none",
        "--csv",
        "--page",
        "raw",
        "--metrics",
        ",".join(names.values()),
    )
    out = subprocess.run(
        ["ncu", *options, sys.executable, *program], capture_output=True, text=True
    )
    rows = list(csv.DictReader(line for line in out.stdout.splitlines() if line.startswith('"')))[
        1:
    ]
    theirs = [[int(row[metric].replace(",", "")) for metric in names.values()] for row in rows]
    kernels = [
        r
        for r in profile.ranges
        if r.kind == "draw" and not r.path[-1].startswith(("copy", "memset"))
    ]
    assert [[row.values[name] for name in names] for row in kernels] == theirs


def test_cuda_frames_graphs_and_several_passes():
    profile = rangeprof.profile(
        scene("cu", "frames"), counters="compute_threads,l2_hit_pct,utilisation,memory_128b"
    )
    assert (profile.frame["number"], profile.replay["runs"]) == (3, 5)
    assert profile.replay["matches_original"]
    assert profile["graph"].values["compute_threads"] == 3 * THREADS
    assert profile["move128"].values["memory_128b"] == 2 * THREADS // 32
    assert profile["graph"].missing["memory_128b"].code == "graph-unpatched"
    assert 0 < profile["move128"].values["l2_hit_pct"] <= 100
    node = profile["graph", "move32"]
    assert (node.count, node.missing["compute_threads"].code) == (2, "inside-command")
    assert 0 < node.values["gpu_time_ns"] < profile["graph"].values["gpu_time_ns"]
    assert profile.samples["gpu_time_ns"].shape[1] > 10
    assert profile[()].values["device_util_pct"] > 0


def test_runs_that_differ_or_die_keep_what_matches(tmp_path):
    program, asked = scene("cl", "runs"), ["compute_threads", "l2_hit_pct"]
    with pytest.warns(RuntimeWarning, match="varying/twice"):
        profile = rangeprof.profile([*program, tmp_path / "a", "differs"], counters=asked)
    assert profile["steady"].values["compute_threads"] == 4096
    assert profile["steady"].values["l2_hit_pct"] is not None
    assert profile["varying"].missing["l2_hit_pct"].code == "runs-differ"
    run = cli(
        "profile",
        "--format",
        "json",
        "--counters",
        ",".join(asked),
        *program,
        tmp_path / "b",
        "dies",
    )
    result = json.loads(run.stdout)
    assert (run.returncode, result["ranges"][1]["values"]) == (3, {"compute_threads": 4096})
    assert result["unavailable"][0]["reason"] == "run-failed"


def test_a_kernel_behind_a_user_event_is_not_waited_for():
    profile = rangeprof.profile(scene("cl", "gated"), timeout=20)
    assert profile["twice"].missing["instructions"].code == "cannot-wait"
    assert profile["spin"].values["shader_threads"] == 4096


def test_nvtx_domains_and_ranges_that_do_not_nest():
    profile = rangeprof.profile(scene("cu", "nvtx", "nvtx"), counters="dispatches")
    leaves = [
        row.path for row in profile.ranges if row.path[-1:] > ("move",) and "move" in row.path[-1]
    ]
    assert leaves == [("pushed", "started", "move8"), ("started", "move16"), ("move32",)]


def test_pytorch(capfd):
    profile = rangeprof.profile(scene("cu", "torch", "torch"))
    assert capfd.readouterr().out == "right\n"
    for name in "forward", "backward":  # the second runs on a thread of PyTorch's own
        assert profile[name].values["dispatches"] >= 2
        assert profile[name].values["instructions"] > 256**3 / 32


def test_numba(capfd):
    profile = rangeprof.profile(scene("cu", "numba", "numba"))
    assert capfd.readouterr().out == "right\n"
    (kernel,) = (row for row in profile.ranges if "double" in "".join(row.path))
    assert kernel.values["shader_threads"] == THREADS
