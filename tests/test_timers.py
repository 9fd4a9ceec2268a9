"""The GPU's way of timing, with a stand-in for its clock, and the ways in which timers fail."""

import time

import numpy as np
import pytest

from rangeprof import CannotMeasureError
from rangeprof.gl.replay import queries, stamps, statistics
from rangeprof.gl.replay.pace import PIECES, Filler
from rangeprof.gl.table import enums as GL
from rangeprof.model.counters import TIME
from rangeprof.session.replaying.replay import Replay

PIECE_NS = 1000


@pytest.fixture
def replay(saved):
    opened = Replay(lambda: None)
    opened.open(str(saved), "range", None, None)
    filler = opened.frame.filler = Filler(opened.player.gl, lambda: True)
    filler.warm = lambda: None
    return opened


class Clock:
    """It ticks once for each call of the frame, so a row's true time is the number of its steps."""

    def __init__(self, replay, patch):
        self.now, self.pace, self.replays, self.stamps = 10**6, 1, 0, {}
        self.at_replay = self.at_piece = lambda: None
        self.read = lambda values: values
        self.steps = [sum(b - a for a, b in row.spans) for row in replay.frame.layout.rows]
        gl, sample = replay.player.gl, stamps.Stamps.sample
        replay.player.ops[:] = [(self.call, ())] * len(replay.player.ops)
        patch.setattr(gl, "glQueryCounter", lambda query, _: self.stamps.update({query: self.now}))
        patch.setattr(gl, "glDispatchCompute", self.piece)
        patch.setattr(queries, "is_ready", lambda gl, query: False)
        patch.setattr(queries, "results", lambda gl, q, _: self.read([self.stamps[n] for n in q]))
        patch.setattr(stamps.Stamps, "sample", lambda timing: (self.begin(), sample(timing))[1])
        patch.setattr(stamps, "_SUBMIT_NS", 1e11)
        patch.setattr(stamps, "_BLOCKED_NS", 1e11)

    def begin(self):
        self.replays += 1
        self.pieces = 0
        self.at_replay()

    def call(self):
        self.now += self.pace

    def piece(self, *groups):
        self.now += PIECE_NS
        self.pieces = getattr(self, "pieces", 0) + 1
        self.at_piece()

    def lend(self):
        """Another process gets a slice in the filler, and slows the frame."""
        if self.pieces == 3:
            time.sleep(0.001)
            self.now, self.pace = self.now + 10**6, 7


@pytest.fixture
def clock(replay, monkeypatch):
    return Clock(replay, monkeypatch)


def timed(replay, repeat=3):
    return replay.collect(replay.plan([TIME], repeat).jobs[0])


def columns(collected):
    return collected.samples[TIME].T.tolist()


def test_each_interval_gets_the_time_between_its_own_stamps(replay, clock):
    collected = timed(replay)
    assert (columns(collected), collected.notes, collected.shared) == ([clock.steps] * 3, [], False)
    assert not replay.frame.disturbed


def test_segments_without_work_add_no_time(replay, clock, monkeypatch):
    monkeypatch.setattr(stamps, "_SUBMIT_NS", 0)  # a segment for each call
    starts = [each.start for each in replay.player.outline.work]
    rows = replay.frame.layout.rows
    working = [sum(a <= step < b for a, b in row.spans for step in starts) for row in rows]
    assert 0 < working[0] < clock.steps[0]
    assert columns(timed(replay)) == [working] * 3


def test_fillers_and_stamps_leave_the_frame_as_it_was(replay, monkeypatch):
    monkeypatch.setattr(stamps, "_SUBMIT_NS", 0)
    assert stamps.Stamps(replay.frame, replay.frame.filler).sample()[0].sum() != 0
    assert all(found == wanted for found, wanted in replay.finish().values())


def test_a_series_that_is_falling_was_the_warm_up(replay, clock):
    clock.at_replay = lambda: setattr(clock, "pace", max(1, 8 - clock.replays))
    collected = timed(replay, 6)
    assert (columns(collected), collected.notes) == ([clock.steps] * 6, [])
    clock.at_replay = lambda: setattr(clock, "pace", 40 - clock.replays)
    assert "still falling" in timed(replay, 6).notes[0]


def test_a_spike_is_an_outlier_and_not_the_value(replay, clock):
    clock.at_replay = lambda: setattr(clock, "pace", 50 if clock.replays == 2 else 1)
    frame = timed(replay, 5).samples[TIME][0]
    assert (np.median(frame), frame.max()) == (clock.steps[0], 50 * clock.steps[0])


def changed(index, change):
    return lambda values: [change(values) if i == index else v for i, v in enumerate(values)]


FALSE_STAMPS = {
    "just below its start": changed(PIECES + 2, lambda values: values[PIECES + 1] - 1),
    "all ones": changed(PIECES + 2, lambda values: 2**64 - 1),
    "a clock that is reset": lambda values: [*values[: PIECES + 2], *range(len(values))][
        : len(values)
    ],
    "a leap": lambda values: [v + 10**12 * (i > PIECES + 2) for i, v in enumerate(values)],
}


@pytest.mark.parametrize("fault", FALSE_STAMPS)
def test_a_false_stamp_reaches_no_total(fault, replay, clock):
    clock.read = lambda values: FALSE_STAMPS[fault](values) if clock.replays == 2 else values
    collected = timed(replay)
    assert columns(collected) == [clock.steps] * 3
    assert collected.notes == ["1 of 4 replays had impossible times, left out."]
    clock.read = FALSE_STAMPS[fault]
    collected = timed(replay)
    assert np.isnan(collected.samples[TIME][0]).all()
    assert {why.code for why in collected.missing[TIME].values()} == {"impossible-value"}


def test_a_sample_that_the_driver_calls_disjoint_is_dropped(replay, clock, monkeypatch):
    gl, integer = replay.player.gl, replay.player.gl.integer
    monkeypatch.setattr(gl, "extensions", lambda: {"GL_EXT_disjoint_timer_query"})
    monkeypatch.setattr(gl, "integer", lambda p: clock.replays == 1 if p == 0x8FBB else integer(p))
    clock.at_replay = lambda: setattr(clock, "pace", 3 if clock.replays == 1 else 1)
    assert columns(timed(replay)) == [clock.steps] * 3


def test_a_narrow_counter_that_wraps_within_a_range(replay, clock, monkeypatch):
    gl, one = replay.player.gl, replay.player.gl.one
    monkeypatch.setattr(gl, "one", lambda *a: 36 if a[-1] == GL.QUERY_COUNTER_BITS else one(*a))
    clock.at_replay = lambda: setattr(clock, "now", 2**36 - PIECES * PIECE_NS - 5)
    clock.read = lambda values: [value % 2**36 for value in values]
    assert columns(timed(replay)) == [clock.steps] * 3


def test_samples_that_another_process_disturbed_are_taken_again(replay, clock):
    clock.at_replay = lambda: setattr(clock, "pace", 1)
    clock.at_piece = lambda: clock.replays in (2, 5) and clock.lend()
    collected = timed(replay, 5)
    assert (columns(collected), collected.shared) == ([clock.steps] * 5, True)
    assert "used the GPU around 2 of 7 timed replays" in collected.notes[0]
    assert replay.frame.disturbed


def test_times_are_withheld_while_another_process_keeps_the_gpu(replay, clock):
    clock.at_piece = clock.lend
    with pytest.raises(CannotMeasureError, match="gpu-shared"):
        timed(replay)


def test_a_timer_that_stands_still(replay, clock):
    clock.read = lambda values: [0] * len(values)
    with pytest.raises(CannotMeasureError, match="dead-timer"):
        timed(replay)


def test_a_timer_without_bits(replay, monkeypatch):
    monkeypatch.setattr(replay.player.gl, "glGetQueryiv", lambda *args: None)
    plan = replay.plan([TIME, "draws"], None)
    assert (plan.unavailable[TIME].code, list(plan.counters)) == ("dead-timer", ["draws"])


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


@pytest.mark.parametrize("cost", [300, 700, 1200])
def test_cuts_fall_on_boundaries_whatever_the_cpus_speed(cost):
    found = stamps.segments(np.full(4000, cost), [0, 300, 1200, 1900, 3000, 4000], set())
    assert found == [
        (0, 1200, False),
        (1200, 1900, False),
        (1900, 3000, False),
        (3000, 4000, False),
    ]


def test_a_range_that_is_too_long_or_slow_to_submit_is_cut_where_a_stamp_can_stand():
    def starts(costs, sealed=frozenset()):
        return [start for start, _, _ in stamps.segments(costs, [0, len(costs)], sealed)]

    assert starts(np.full(4000, 700)) == [0, 1600, 3200]
    assert starts(np.full(4000, 700), set(range(1500, 1700))) == [0, 1700, 3300]
    assert starts(np.full(10, 600_000)) == [0, 4, 8]


def test_a_call_that_waits_for_the_gpu_has_a_segment_of_its_own():
    found = stamps.segments(np.array([700, 700, 4e6, 700]), [0, 4], set())
    assert found == [(0, 2, False), (2, 3, True), (3, 4, False)]
