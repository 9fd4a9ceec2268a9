"""From marks and stamps to figures, with logs that are written by hand: no driver here lies so."""

import json
import tracemalloc

import numpy as np
import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

import rangeprof
from rangeprof.engine import history
from rangeprof.engine.distributions import Distributions
from rangeprof.engine.series import MOST_POINTS, Series
from rangeprof.gl.capture import ends
from rangeprof.gl.live import marks, shapes
from rangeprof.gl.live.assembly import Assembler
from rangeprof.gl.live.stretch import Labels
from rangeprof.gl.replay import ranges
from rangeprof.model import result
from rangeprof.report import live, live_csv

MS, START = 10**6, 10**12
END, OFFSET = marks.END[ends.SWAP], 5 * 10**17
DEVICE = {"api": "opengl", "renderer": "paper", "version": "4.6", "software": False}


def frame(number, cpu=2, gpu=3, lag=2, wait=3, name="pass", bits=64, offset=OFFSET, stamps=None):
    """One range with a draw, which the GPU starts `lag` ms after the CPU did; then a swap."""
    at, count = START + number * (cpu + wait) * MS, number * marks.DRAW
    issued = [
        (at + cpu * MS, count + marks.DRAW, code, 2) for code in (marks.POP_RANGE, marks.SWAP_WAIT)
    ]
    entries = [
        (at, count, marks.OBJECT, 1),
        *issued,
        (at + (cpu + wait) * MS, count + marks.DRAW, END, 2),
    ]
    true = [(offset + at + ms * MS) % 2**bits for ms in (lag, lag + gpu)]
    read = np.array(true if stamps is None else stamps(true), np.uint64).tobytes()
    return (
        np.array(entries, marks.ENTRY).tobytes(),
        b"",
        [name],
        (read, offset, bits, at + 100 * MS),
    )


def profile(segments):
    assembler = Assembler(START)
    assembler.add(0, segments)
    return assembler.profile(DEVICE, "paper.py", {}, [])


def test_both_processors_times_lie_on_one_clock():
    made = profile([frame(0), frame(1)])
    assert made["pass"].values == {
        "gpu_time_ns": 3 * MS,
        "cpu_time_ns": 2 * MS,
        "draws": 1,
        "dispatches": 0,
    }
    assert made.timeline.recent[1].spans[1] == (("pass",), *(MS * ms for ms in (3, 2, 5, 7, 7, 10)))


@pytest.mark.parametrize(
    ("times", "limit"),
    [
        ({"cpu": 2, "gpu": 10, "lag": 20, "wait": 8}, "gpu"),
        ({"cpu": 10, "gpu": 6, "lag": 10, "wait": 0}, "cpu"),
        ({"cpu": 10, "gpu": 10, "lag": 0, "wait": 0}, "cpu"),  # the GPU waits for each call
        ({"cpu": 2, "gpu": 3, "lag": 30, "wait": 14}, "display"),
    ],
)
def test_what_limits_a_frame(times, limit):
    made = profile([frame(n, **times) for n in range(3)])
    assert made.timeline.limits == {limit: 3}
    assert any("waiting for the CPU" in note for note in made.notes) == (times["lag"] == 0)


def test_a_narrow_counter_that_wraps_in_a_range_is_corrected():
    offset = (2**36 - START - 3 * MS) % 2**36
    assert profile([frame(0, bits=36, offset=offset)])["pass"].values["gpu_time_ns"] == 3 * MS


@pytest.mark.parametrize(
    "fault",
    [
        lambda true: [true[0], true[0] - 1],
        lambda true: [true[0], 2**64 - 1],
        lambda true: [true[0], 1000],
        lambda true: [0, 0],
        lambda true: [true[0], true[0]],
        lambda true: [],
    ],
    ids=["backwards", "all ones", "reset", "zero", "stuck", "lost"],
)
def test_a_frame_with_impossible_stamps_is_left_out_and_counted(fault):
    made = profile([frame(0), frame(1, stamps=fault), frame(2)])
    assert made.samples["gpu_time_ns"].tolist() == [[3 * MS] * 2] * 2
    assert [each.number for each in made.timeline.recent] == [1, 3]
    assert made.notes[0].endswith("left out: 1.")


def _ranged(inner):
    name = st.sampled_from(["a", "b", b"a", b"c"])
    closed = lambda name, body: [name, *body, marks.POP_RANGE + isinstance(name, bytes)]  # noqa: E731
    return st.lists(st.builds(closed, name, inner) | st.just([marks.NOTHING]), max_size=4).map(
        lambda parts: [label for part in parts for label in part]
    )


@given(
    st.recursive(st.just([]), _ranged).map(lambda found: [*found, "b", marks.POP_RANGE]),
    st.randoms(),
)
def test_the_quick_way_to_a_frames_rows_agrees_with_a_replays(found, random):
    codes = bytes(each if isinstance(each, int) else marks.OBJECT for each in found)
    labels = Labels(codes, tuple(each for each in found if not isinstance(each, int)), ())
    doing = bytes(random.randrange(3) for _ in found)
    assert (
        shapes.well_nested(labels, doing)
        == ranges.layout(shapes.outline((), labels, doing), "range")[0].rows
    )


def test_ever_new_names_take_bounded_memory(monkeypatch):
    monkeypatch.setattr(history, "MOST_ROWS", 50)
    made = profile([frame(n, name=f"frame {n}") for n in range(200)])
    assert (len(made.ranges), made.timeline.frames) == (50, 200)
    assert made.notes == ["Only the first 50 different ranges have a row."]


def test_a_long_run_has_true_tails_in_bounded_memory():
    values = np.random.default_rng(1).lognormal(13, 0.5, 400_000).astype(np.int64)
    values[1::2] *= 2  # a pattern that keeping every nth frame would fall for
    kept, series, row, sizes = Distributions(1, 1, 1), Series("x", "ns", 0), np.zeros(1, int), []
    tracemalloc.start()
    for numbers in np.arange(len(values)).reshape(-1, 2000):
        kept.add(row.repeat(2000), numbers, values[numbers, None])
        series.add(numbers * MS, values[numbers])
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(sizes[100:]) < 1.1 * max(sizes[:100]) < 8e6
    (tail,), track = kept.tails(row, 0, *kept.samples(row)), series.track()
    assert tail.median == pytest.approx(np.median(values), rel=0.05)
    assert tail.p99 == pytest.approx(np.quantile(values, 0.99), rel=0.011)
    assert tail.worst == values.max() == max(track.highs)
    assert MOST_POINTS / 2 < len(track.times_ns) <= MOST_POINTS


@given(st.lists(st.integers(0, 10**12), min_size=1, max_size=300))
def test_a_short_runs_tails_are_exact(values):
    kept, row = Distributions(1, 1, 1), np.zeros(1, int)
    kept.add(row.repeat(len(values)), np.arange(len(values)), np.array(values)[:, None])
    exact = np.median(values), np.quantile(values, 0.99, method="inverted_cdf"), max(values)
    assert kept.tails(row, 0, *kept.samples(row)) == [exact]


def test_a_result_survives_its_file_and_names_stay_text(tmp_path):
    made = profile([frame(n, name="=a\x1b[2J\ud800") for n in range(3)])
    made.save(path := tmp_path / "live.json")
    assert rangeprof.load(path) == made
    assert "\x1b" not in live.render(made) + "".join(live.glance(made, 60, 20, {}))
    assert live_csv.render(made).splitlines()[2].startswith("'=a\\x1b[2J?,1,3000000,2000000,1,0,")


@pytest.mark.parametrize(
    "damage",
    [
        lambda t: t["tracks"][0]["highs"].pop(),
        lambda t: t["slowest"][0]["spans"].clear(),
        lambda t: t["limits"].update(moon=1),
        lambda t: t.update(frames=1e999),
        lambda t: t["ranges"][0].update(gpu_time_ns="fast"),
    ],
)
def test_a_damaged_timeline_is_refused(damage, tmp_path):
    document = json.loads(result.dumps(profile([frame(0)])))
    damage(document["timeline"])
    (path := tmp_path / "damaged.json").write_text(json.dumps(document))
    with pytest.raises(rangeprof.InputError, match="is not a result"):
        rangeprof.load(path)


@pytest.mark.parametrize(("size", "again"), [(1, 0), (7, 0), (7, 3)])
def test_the_result_does_not_depend_on_how_segments_arrive(size, again):
    segments = [
        frame(n, name="ab"[n % 3 == 0], stamps=lambda t, n=n: [t[0], t[1] + 4 * MS + n * 37 % 250])
        for n in range(250)
    ]
    whole, pieces = Assembler(START), Assembler(START)
    whole.add(0, segments)
    for start in range(0, 250, size):
        pieces.add(0, segments[max(0, start - again) : start + size])
    wanted, found = (each.profile(DEVICE, "paper", {}, []) for each in (whole, pieces))
    assert (found.timeline.frames, len(found.timeline.slowest)) == (250, 10)
    assert found.timeline == wanted.timeline
    assert found.values("gpu_time_ns").tolist() == wanted.values("gpu_time_ns").tolist()


def test_a_released_result_opens_whole():
    path = ROOT / "tests" / "released" / "deferred-live.json"
    opened = rangeprof.load(path)
    assert (opened.timeline.frames, opened["shadow"].values["draws"]) == (3, 59)
    assert json.loads(result.dumps(opened)) == json.loads(path.read_text())
