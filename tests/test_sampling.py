"""Sampling by name and `rangeprof monitor`, with NVML's answers made up."""

import re
import sys
from types import SimpleNamespace

import pynvml
import pytest
from conftest import PROGRAMS, cli, python, software_only
from programs.fake_nvml import ANSWERS

import rangeprof
from rangeprof.model.sampled import GAUGES, Throttle
from rangeprof.nvidia import stream
from rangeprof.nvidia.catalogue import catalogue
from rangeprof.nvidia.formulas import CHIPS, formula

pytestmark = software_only


@pytest.fixture
def nvml(monkeypatch):
    for name, answer in ANSWERS.items():
        monkeypatch.setattr(pynvml, name, answer)
    return lambda name, answer: monkeypatch.setattr(pynvml, f"nvmlDeviceGet{name}", answer)


def unsupported(*args):
    raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)


def monitor(*words):
    return python(PROGRAMS / "fake_nvml.py", "monitor", *words)


def test_every_gauge_has_a_value_in_its_unit(nvml):
    nvml("UtilizationRates", lambda handle: SimpleNamespace(gpu=30, memory=3))
    nvml("PowerUsage", lambda handle: 71_500)
    values = rangeprof.Sampler(*GAUGES).sample()
    assert list(values.values()) == [30, 70, 3, 2e9, 1e9, 1980, 1980, 71.5, 35, Throttle.POWER_CAP]


def test_another_makers_gpu_is_not_sampled():
    device = {"api": "opengl", "renderer": "Radeon", "vendor": "AMD", "software": False}
    assert (
        rangeprof.Sampler(device=device).add_available("gpu_idle")["gpu_idle"].code == "not-nvidia"
    )


def test_a_name_fails_when_it_is_added_and_leaves_the_others(nvml):
    nvml("PowerUsage", unsupported)
    sampler = rangeprof.Sampler("temperature")
    with pytest.raises(rangeprof.CannotMeasureError, match=r"cannot sample power_w.*\[no-gauge\]"):
        sampler.add("power_w")
    with pytest.raises(rangeprof.InputError, match="did you mean dram__bytes_read"):
        sampler.add("dram__byts_read.sum")
    with pytest.raises(rangeprof.InputError, match=r"there are 0 \(NVIDIA Fake\)"):
        rangeprof.Sampler(device=1)
    assert sampler.sample() == {"temperature_c": 35}


def lost(*args):
    raise pynvml.NVMLError(pynvml.NVML_ERROR_GPU_IS_LOST)


@pytest.mark.parametrize(
    ("answer", "code"),
    [(lambda *_: 2**32 - 1, "bad-sample"), (lost, "bad-sample"), (unsupported, "no-gauge")],
)
def test_a_failed_sample_is_none_with_its_reason(answer, code, nvml):
    sampler = rangeprof.Sampler("temperature_c")
    sampler.sample()
    nvml("Temperature", answer)
    assert (sampler.sample(), sampler.missing["temperature_c"].code) == (
        {"temperature_c": None},
        code,
    )
    assert sampler.tracks[0].values == [35, None]


@pytest.mark.parametrize("chip", [CHIPS[0], "GH100", CHIPS[-1]])
def test_hardware_counters_must_fit_one_pass(chip):
    chip = catalogue(chip)
    fitting = [formula(chip, name) for name in ("instructions", "dram_read_bytes")]
    assert stream.single_pass(chip, fitting).passes == 1
    with pytest.raises(
        rangeprof.CannotMeasureError, match=r"sm__throughput with .* takes \d+ passes"
    ):
        stream.single_pass(chip, [*fitting, formula(chip, "sm__throughput")])


@pytest.mark.parametrize(
    ("name", "raw", "expected"),
    [
        ("dram_read_bytes", 10, 10),
        ("dram_bytes_per_s", 10, 20),
        ("dram_util_pct", 10, 10),
        ("l1_hit_pct", 10, 50),
        ("l1_hit_pct", 0, "undefined"),
        ("instructions", float("nan"), "undefined"),
        ("dram_util_pct", 400, "bad-sample"),
    ],
)
def test_a_windows_raw_values_become_amounts_rates_and_ratios(name, raw, expected):
    found = formula(catalogue("GH100"), name)
    value = stream.value(found, dict.fromkeys(found.metrics(), raw), seconds=0.5)
    assert getattr(value, "code", value) == expected


def test_monitor_saves_a_timeline_that_report_reads(tmp_path):
    saved, command = (
        tmp_path / "a.json",
        (sys.executable, "-c", "import time; time.sleep(1); exit(7)"),
    )
    run = monitor(
        "--interval", 0.01, "--counters", "gpu_idle,throttle", "-o", saved, "--", *command
    )
    assert (run.returncode, "status 7 [command-failed]" in run.stderr) == (3, True)
    idle, _ = rangeprof.load(saved).timeline.tracks
    assert len(idle.values) > 2 and 5 <= min(idle.values) <= max(idle.values) <= 95
    assert all(
        text in cli("report", saved).stdout for text in ("NVIDIA Fake", "gpu_idle", "power cap")
    )


@pytest.mark.parametrize(
    ("named", "readings", "status"),
    [
        (["--counters", "temperature,power"], 1, 3),
        ([], 1, 0),
        (["--counters", "temperature"], 2, 0),
    ],
)
def test_monitor_says_why_samples_are_missing(named, readings, status, monkeypatch, tmp_path):
    monkeypatch.setenv("TEMPERATURES", str(readings))  # of which one is the trial before the run
    assert monitor("--duration", 0.3, *named, "-o", tmp_path / "a.json").returncode == status
    result = rangeprof.load(tmp_path / "a.json")
    if readings == 1:
        assert (result.unavailable["temperature_c"].code, result.notes) == ("bad-sample", [])
    else:
        assert not result.unavailable
        assert re.fullmatch(r"Some samples of temperature_c failed: .*bad-sample]", *result.notes)


def test_monitor_without_a_command_gives_a_row_for_each_sample():
    lines = monitor(
        "--duration", 0.05, "--counters", "clocks", "--format", "csv"
    ).stdout.splitlines()
    assert (lines[0], lines[-1].partition(",")[2]) == (
        "time_s,sm_clock_mhz,memory_clock_mhz",
        "1980,1980",
    )


@pytest.mark.parametrize(
    ("words", "status", "text"),
    [
        (["--", "true"], 3, "[no-nvidia-driver]"),
        (["--counters", "nonsense"], 2, "unknown counter"),
        (["--interval", "nan"], 2, "interval must be"),
        (["--", "no such command"], 2, "was not found"),
    ],
)
def test_monitor_says_what_is_wrong(words, status, text):
    run = cli("monitor", *words)
    assert (run.returncode, text in run.stderr) == (status, True)
