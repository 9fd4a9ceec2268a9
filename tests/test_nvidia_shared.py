"""Hardware counters beside another process, from samples whose own share is known."""

from itertools import chain, repeat
from types import SimpleNamespace

import numpy as np
import pytest

from rangeprof import CannotMeasureError
from rangeprof.engine.layout import Layout, Row
from rangeprof.nvidia import source
from rangeprof.nvidia.catalogue import catalogue
from rangeprof.nvidia.decoding import WITNESS, decode
from rangeprof.nvidia.formulas import formula
from rangeprof.nvidia.windows import Sample

PIXELS, BYTES = "smsp__inst_executed_shader_ps.sum", "l1tex__t_bytes.sum"
NAMES = ["instructions", "pixel_instructions", "l1_bytes"]  # as if each were in a pass of its own
OWN = [5000, 3000, 8000]


def sample(added=(0, 0, 0), idle=(0, 0, 0)):
    """The other process adds to each counter's window, and to one of its long empty ones."""
    lengths = np.array([1.5e6, 1e5, 1e5, 2e6, 1e5, 2e6])
    parts = zip((WITNESS, PIXELS, BYTES), OWN, added, idle, strict=True)
    values = {m: np.array([own + more, 0, 0, late, 0, 0], float) for m, own, more, late in parts}
    return Sample(values, dict.fromkeys(values, lengths), np.ones(6), 5)


@pytest.fixture
def collect(monkeypatch):
    def run(*first, then=None, disturbed=False):
        samples = chain(first, then or repeat(sample()))
        windows = SimpleNamespace(sample=lambda tick: next(samples), most_triggers=4)
        monkeypatch.setattr(source, "Windows", lambda *args: windows)
        monkeypatch.setattr(source.sampler, "_sampler", lambda *args, **values: 0)
        frame = SimpleNamespace(
            layout=Layout([Row((), "frame", [(0, 1)])], [0]), disturbed=disturbed
        )
        hardware = source.HardwareSource(0, catalogue("GH100"), frame)
        for name in NAMES:
            hardware.probe(name)
        return hardware.collect(*hardware.plan(NAMES, 3), None)

    return run


def values(collected):
    return [
        why[0].code if (why := collected.missing[name]) else np.nanmedian(collected.samples[name])
        for name in collected.samples
    ]


def test_an_idle_gpu_takes_no_more_samples(collect):
    collected = collect()
    assert (values(collected), collected.shared, collected.notes) == (OWN, False, [])
    assert collected.samples["l1_bytes"].shape == (1, 3)


@pytest.mark.parametrize("sign", [(9, 0, 0), (0, 9, 0)])
def test_work_in_passes_without_the_witness_stays_out_even_of_most_samples(sign, collect):
    spoilt = [sample(added=(0, 7000, 900))] * 4 + [sample(idle=(0, 0, 6000))] * 2
    collected = collect(sample(idle=sign), *spoilt)
    assert (values(collected), collected.shared) == (OWN, True)
    assert "Another process" in collected.notes[0]


def test_a_counter_whose_lowest_samples_disagree_is_withheld(collect):
    ever_more = (sample(added=(0, 0, 1000 * n)) for n in range(99))
    assert values(collect(sample(idle=(9, 0, 0)), then=ever_more)) == [*OWN[:2], "gpu-shared"]


def test_counts_that_vary_get_more_samples_and_a_note(collect):
    collected = collect(*[sample(added=(0, 7000, 0))] * 2)
    assert (values(collected), collected.shared) == (OWN, False)
    assert "varied" in collected.notes[0]


def test_a_process_that_only_the_timer_saw_is_outnumbered(collect):
    assert values(collect(*[sample(added=(0, 0, 2900))] * 2, disturbed=True)) == OWN


@pytest.mark.parametrize("quiet", [0, 1])
def test_a_gpu_that_is_seldom_idle_gives_nothing(quiet, collect):
    with pytest.raises(CannotMeasureError, match="gpu-shared"):
        collect(*[sample()] * quiet, then=repeat(sample(idle=(9, 0, 0))))


def test_one_run_of_a_program_has_nothing_to_agree_with():
    formulas = [formula(catalogue("GH100"), "l1_bytes")]
    assert values(decode(formulas, [sample()], shared=True)) == ["gpu-shared"]
    assert values(decode(formulas, [sample()] * 2, shared=True)) == [8000]
