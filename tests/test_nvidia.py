"""NVIDIA's catalogue, planning, decoding and gating, none of which needs a GPU."""

from types import SimpleNamespace

import numpy as np
import pytest

from rangeprof import InputError
from rangeprof.engine import planning
from rangeprof.engine.layout import Layout, Row
from rangeprof.model.counters import PORTABLE, PRESETS
from rangeprof.nvidia import decoding, source
from rangeprof.nvidia.catalogue import Catalogue, catalogue
from rangeprof.nvidia.formulas import CHIPS, Formula, check_name, formula
from rangeprof.nvidia.nvperf import NvperfError
from rangeprof.nvidia.windows import Sample

HARDWARE = [name for name, counter in PORTABLE.items() if counter.source == "hardware"]
PEAK = "pct_of_peak_sustained_elapsed"
EMPTY_NS = [150e3, 190e3, 130e3, 2.2e6, 140e3, 2.3e6]


@pytest.mark.parametrize("chip", CHIPS)
def test_every_portable_counter_and_preset_is_planned_on(chip):
    assert all(isinstance(formula(catalogue(chip), name), Formula) for name in HARDWARE)
    for names in PRESETS.values():
        wanted = tuple(name for name in names if name in HARDWARE)
        assert 1 <= source.schedule(catalogue(chip), wanted).passes <= 6


def test_the_whole_catalogue_is_planned_or_has_its_reason():
    chip = catalogue("GH100")
    found = {base: formula(chip, base) for base in chip.bases}
    measurable = tuple(base for base, each in found.items() if isinstance(each, Formula))
    assert len(measurable) > 1000
    assert {each.code for each in found.values() if not isinstance(each, Formula)} == {
        "window-metric"
    }
    assert (
        source.schedule(chip, measurable).passes
        > source.schedule(chip, ("sm__throughput",)).passes
        > 10
    )


def test_names_differ_by_chip():
    spelt = [formula(catalogue(c), "dram_read_bytes").terms[0].metric for c in ("AD102", "GB202")]
    assert spelt == ["dram__bytes_read.sum", "dram__bytes_op_read.sum"]
    assert formula(catalogue("GB202"), "dram__bytes_read.sum").code == "not-on-chip"


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("sm__inst_exeucted.sum", "did you mean sm__inst_executed"),
        ("dram__bytes.total", "try dram__bytes.sum"),
    ],
)
def test_a_misspelt_name_gets_the_nearest(name, hint):
    with pytest.raises(InputError, match=hint):
        check_name(name)


def decoded(name, rows_ns, windows, metrics):
    """`metrics` gives each metric's values from the lengths of the rows and the empty windows."""
    lengths = np.array([*rows_ns, *EMPTY_NS])
    values = {
        decoding.WITNESS: lengths * 0,
        **{m: np.array(f(lengths), float) for m, f in metrics.items()},
    }
    counts = np.array([*windows, *[1] * len(EMPTY_NS)], float)
    sample = Sample(values, dict.fromkeys(values, lengths), counts, len(EMPTY_NS))
    collected = decoding.decode([formula(catalogue("GH100"), name)], [sample])
    return collected.samples[name][:, 0].tolist(), collected.missing[name]


def test_a_percentage_is_not_diluted_by_its_window():
    # 80 µs at the peak rate, in windows of 450 and 900 µs.
    metrics = {
        f"dram__bytes.avg.{PEAK}": lambda ns: 100 * 80e3 / ns * (np.arange(len(ns)) < 2),
        "dram__cycles_elapsed.avg": lambda ns: ns * 2.6,
    }
    seconds, _ = decoded("dram_util_pct", [450e3, 900e3], [1, 1], metrics)
    assert seconds == pytest.approx([100 * 80e-6] * 2)


def test_what_ticks_while_idle_is_taken_off():
    jitter = np.array([0, 0, 0, 300, -300, 100, 0, 0, 0])
    metrics = {
        "dram__bytes_write.sum": lambda ns: (
            [4e6, 50, 0, *[0] * 6] + ns * 0.01 + jitter + 20e3 * np.array([4, 1, 1, *[1] * 6])
        )
    }
    values, missing = decoded("dram_write_bytes", [2e6, 300e3, 300e3], [4, 1, 1], metrics)
    assert values[0] == pytest.approx(4e6, rel=0.001)
    assert np.isnan(values[1:]).all()
    assert {row: why.code for row, why in missing.items()} == {1: "below-noise", 2: "below-noise"}


def test_a_counter_that_is_silent_while_idle_keeps_its_zeros():
    metrics = {"sm__threads_launched.sum": lambda ns: [3, 0, np.nan, *[0] * 6]}
    assert decoded("shader_threads", [1e5, 1e5, 0], [1, 1, 0], metrics) == ([3, 0, 0], {})


def test_a_counter_that_cannot_be_scheduled_is_named_and_the_rest_are_planned(monkeypatch):
    chip = Catalogue("AD102")

    def schedule(metrics, real=chip.schedule):
        if "l1tex__t_bytes.sum" in metrics or len(metrics) > 2:  # each alone, with the witness
            raise NvperfError("RawMetricsConfig_AddMetrics", 1)
        return real(metrics)

    monkeypatch.setattr(chip, "schedule", schedule)
    frame = SimpleNamespace(layout=Layout([Row((), "frame", [(0, 1)])], [0]))
    names = ["l1_bytes", "pixel_threads", "dram_read_bytes"]
    plan = planning.plan(names, {"hardware": source.HardwareSource(0, chip, frame)}, 1)
    assert {name: why.code for name, why in plan.unavailable.items()} == {
        names[0]: "cannot-schedule"
    }
    assert {job.counters for job in plan.jobs} == {(names[1],), (names[2],)}
