"""Planning, adding intervals up, and making the Profile."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from rangeprof import InputError, Range
from rangeprof.engine import planning
from rangeprof.engine.assembly import assemble
from rangeprof.engine.interfaces import Absent, Collected, Job
from rangeprof.engine.layout import Layout, Row
from rangeprof.gl.replay import ranges
from rangeprof.gl.replay.outline import outline
from rangeprof.model.counters import PORTABLE, TIME
from rangeprof.model.profile import quantile
from rangeprof.model.reasons import reason


class Present:
    def __init__(self, key):
        self.key = key

    def probe(self, name):
        return PORTABLE[name]

    def plan(self, counters, repeat):
        return [Job(self.key, tuple(counters), 2, repeat)]


SOURCES = {key: Present(key) for key in ("hardware", "statistics", "timer")}


def test_presets_expand_and_only_names_are_required():
    request = planning.resolve(["memory, draws", "gpu_time_ns"], None)
    assert request.counters[0] == TIME
    assert request.counters.count(TIME) == request.counters.count("l2_bytes") == 1
    assert request.required == ["draws", TIME]
    with pytest.raises(InputError, match="did you mean overview"):
        planning.resolve("overveiw", None)


def test_timers_get_a_pass_of_their_own_which_rates_need():
    plan = planning.plan(["dram_util_pct", "vertices"], SOURCES, 3)
    assert [job.counters for job in plan.jobs] == [(TIME,), ("dram_util_pct",), ("vertices",)]
    dead = reason("dead-timer", "has no bits")
    plan = planning.plan(["dram_util_pct", "l2_bytes"], SOURCES | {"timer": Absent(dead)}, 3)
    assert plan.unavailable == {TIME: dead, "dram_util_pct": dead}
    assert list(plan.counters) == ["l2_bytes"]


def test_rates_missing_values_and_failed_jobs():
    plan = planning.plan(["dram_util_pct", "vertices"], SOURCES, 3)
    rows = [Range((name,), 1, "marked") for name in "abc"]
    times = Collected({TIME: np.array([[1e3, 2e3, 9e3], [0, 0, 0], [1e3, np.nan, 1e3]])})
    amounts = Collected({"dram_util_pct": np.array([[100e-6], [0], [900e-6]])})
    crashed = reason("replay-failed", "was killed")
    profile = assemble(plan, rows, [times, amounts, crashed], {}, {}, {}, [])
    assert profile.values(TIME).tolist() == [2e3, 0, 1e3]
    assert profile.spread(TIME).tolist() == [2e3, 0, 0]
    assert [row.values["dram_util_pct"] for row in rows] == [pytest.approx(50), None, None]
    assert [row.missing["dram_util_pct"].code for row in rows[1:]] == [
        "undefined",
        "impossible-value",
    ]
    assert (profile.unavailable, profile.replay["passes"]) == ({"vertices": crashed}, 4)
    with pytest.raises(KeyError, match="was killed"):
        profile.values("vertices")


@given(
    st.lists(st.none() | st.floats(0, 1e12), min_size=1, max_size=9), st.sampled_from([0.25, 0.5])
)
def test_quantiles_leave_invalid_samples_out(samples, fraction):
    valid = [sample for sample in samples if sample is not None]
    found = quantile(np.ma.masked_invalid(np.array([samples], float)), fraction).tolist()
    assert found == [pytest.approx(np.quantile(valid, fraction)) if valid else None]


def test_an_invalid_interval_spoils_only_the_rows_that_hold_it():
    rows = [Row((), "frame", [(0, 9)]), Row(("a",), "marked", [(0, 2), (5, 9)])]
    layout = Layout(rows, [1, 6])
    assert (layout.boundaries, layout.busy) == ([0, 2, 5, 9], [True, False, True])
    assert np.array_equal(layout.total(np.array([1, np.nan, 4])), [np.nan, 5], equal_nan=True)


CALLS = [
    ("glDrawArrays", 4, 0, 3),
    ("glDepthMask", 1),
    *[("@push", source, name, False) for source in ("group", "range") for name in "ab"],
    *[("@pop", source) for source in ("group", "range")],
]


@given(st.lists(st.sampled_from(CALLS), max_size=30), st.sampled_from(["range", "draw", "line"]))
@example([CALLS[4], CALLS[3], CALLS[7], CALLS[4], CALLS[1], CALLS[6]], "range")
def test_any_markers_give_a_tree_that_holds_each_draw_once(calls, view):
    frame = outline([*calls, CALLS[0]], [], [])
    rows = ranges.layout(frame, view)[0].rows
    steps = {row.path: [s for a, b in row.spans for s in range(a, b)] for row in rows}
    draws = {work.start for work in frame.work}
    for index, row in enumerate(rows):
        inner = [s for path in steps if path and path[:-1] == row.path for s in steps[path]]
        assert len(inner) == len(set(inner))
        assert set(inner) <= set(steps[row.path])
        assert row.path[:-1] in [earlier.path for earlier in rows[: index + 1]]
        if not row.path:
            assert draws <= set(inner)
