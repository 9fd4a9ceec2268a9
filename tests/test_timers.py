"""The GPU's way of timing, run here on whichever driver there is, and timers that are faulty."""

import numpy as np
import pytest

from rangeprof import CannotMeasureError
from rangeprof.gl.replay import queries, stamps, statistics
from rangeprof.gl.replay.pace import Filler
from rangeprof.gl.table import enums as GL
from rangeprof.model.counters import TIME
from rangeprof.session.replay import Replay


@pytest.fixture
def replay(saved):
    opened = Replay(lambda: None)
    opened.open(str(saved), "range", None, None)
    filler = opened.frame.filler = Filler(opened.player.gl, lambda: True)
    filler.warm = lambda: None
    return opened


def timed(replay):
    return replay.collect(replay.plan([TIME], 3).jobs[0])


def test_each_interval_gets_the_time_between_its_own_stamps(replay, monkeypatch):
    # Whatever the segments are, a clock that ticks once for each call gives each row its steps.
    gl, clock, taken = replay.player.gl, [0], {}
    replay.player.ops[:] = [(lambda: clock.__setitem__(0, clock[0] + 1), ())] * len(
        replay.player.ops
    )
    monkeypatch.setattr(gl, "glQueryCounter", lambda query, _: taken.update({query: clock[0]}))
    monkeypatch.setattr(queries, "results", lambda gl, wanted: [taken[query] for query in wanted])
    monkeypatch.setattr(queries, "is_ready", lambda gl, query: False)
    steps = [sum(b - a for a, b in row.spans) for row in replay.frame.layout.rows]
    for submit_ns in 0, 1e9:
        monkeypatch.setattr(stamps, "_SUBMIT_NS", submit_ns)
        monkeypatch.setattr(stamps, "_BLOCKED_NS", 1e9)
        assert timed(replay).samples[TIME].T.tolist() == [steps] * 3


def test_fillers_and_stamps_leave_the_frame_as_it_was(replay, monkeypatch):
    monkeypatch.setattr(stamps, "_SUBMIT_NS", 0)
    assert np.all(timed(replay).samples[TIME][0] > 0)
    assert all(found == wanted for found, wanted in replay.finish()[0].values())


def test_a_wrap_is_corrected_and_any_other_jump_is_invalid():
    top = 2**36
    found = stamps.differences([top - 5, 10, 9, 2**64 - 1], 36, wall_ns=1000)
    assert np.array_equal(found, [15, np.nan, np.nan], equal_nan=True)


def test_a_timer_that_stands_still(replay, monkeypatch):
    monkeypatch.setattr(queries, "results", lambda gl, wanted: [0] * len(wanted))
    with pytest.raises(CannotMeasureError, match="dead-timer"):
        timed(replay)


def test_a_timer_without_bits(replay, monkeypatch):
    monkeypatch.setattr(replay.player.gl, "glGetQueryiv", lambda *args: None)
    plan = replay.plan([TIME, "draws"], None)
    assert (plan.unavailable[TIME].code, list(plan.counters)) == ("dead-timer", ["draws"])


def test_a_query_that_is_never_answered(replay, monkeypatch):
    monkeypatch.setattr(replay.player.gl, "glGetQueryObjectui64v", lambda *args: None)
    with pytest.raises(CannotMeasureError, match="never answered"):
        replay.collect(replay.plan(["vertices"], None).jobs[0])


def test_a_statistic_that_miscounts_the_known_triangle(replay, monkeypatch):
    gl = replay.player.gl
    assert statistics.self_check(gl) == {}
    for name in "glBeginQuery", "glEndQuery":

        def crossed(target, *args, real=getattr(gl, name)):  # noqa: B008
            real(
                GL.GEOMETRY_SHADER_INVOCATIONS if target == GL.VERTICES_SUBMITTED else target, *args
            )

        monkeypatch.setattr(gl, name, crossed)
    assert {n: why.code for n, why in statistics.self_check(gl).items()} == {
        "vertices": "failed-self-check"
    }
