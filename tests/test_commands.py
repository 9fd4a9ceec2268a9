"""From a stream of commands to frames and rows."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rangeprof import cuda, opencl
from rangeprof.engine.commands import Command, Frame, Piece
from rangeprof.engine.framing import MARK, PRESENT, TRIGGERED, WAIT, Framing
from rangeprof.engine.merging import Merge
from rangeprof.engine.planning import resolve
from rangeprof.engine.rows import Rows
from rangeprof.engine.steps import Step, Wanted
from rangeprof.model.counters import PORTABLE, TIME


def command(path, start=1, end=2, device=0, **counts):
    marks = tuple((name, hash((name, start))) for name in path.split("/"))
    return Command(marks, device, None, [Piece((), [start, end], counts)])


def rows(*commands):
    return Rows(Frame(1, "exit", list(commands), False), ["one", "two"])


@pytest.mark.parametrize(
    ("events", "wanted", "waits", "expected"),
    [
        ("ab", None, None, (1, "exit", "ab", 1)),
        ("a.b.c.", None, None, (1, "exit", "abc", 1)),  # stages, not frames
        ("a.b." * 7, None, None, (1, "exit", "ab" * 7, 1)),
        ("a.a.", None, None, (2, WAIT, "a", 1)),
        ("sa.a.a.a.z", None, None, (3, WAIT, "a", 2)),
        ("s.t.a|", None, None, (1, MARK, "sta", 1)),  # a mark makes the waits part of frame 1
        ("a.a.a.a.b|c|", None, None, (2, MARK, "c", 1)),
        ("a.b|a.b|a.b|c|a.b|", None, None, (3, MARK, "ab", 2)),
        ("a|!a|!a|!", None, None, (3, MARK, "a", 1)),  # a mark and a present end one frame
        ("a|b|" * 6, None, None, (10, MARK, "b", 2)),
        ("a|" * 40, None, None, (3, MARK, "a", 21)),
        ("a|b|c", 3, None, (3, "exit", "c", 1)),
        ("a|b.c.", 2, True, (2, WAIT, "c", 1)),
        ("a|b*|c|d|", TRIGGERED, None, (3, MARK, "c", 1)),
        ("a|b|", 3, None, None),
    ],
)
def test_the_frame_that_is_chosen(events, wanted, waits, expected):
    framing = Framing(wanted, waits, timed=not wanted)
    for event in events:
        if event in ".|!":
            framing.end({".": WAIT, "|": MARK, "!": PRESENT}[event])
        elif event == "*":
            framing.trigger()
        else:
            framing.worked = True
            framing.commands += [command(event)] * framing.records
    framing.finish("exit")
    found = None
    for number, how, commands, _ in framing.kept[:1]:
        found = number, how, "".join(each.path[0] for each in commands), len(framing.kept)
    assert found == expected


@given(st.lists(st.tuples(st.integers(1, 60), st.integers(1, 20), st.integers(0, 1)), min_size=1))
def test_time_is_how_long_each_device_ran_anything(spans):
    frame = rows(*(command("k", start, start + length, device) for start, length, device in spans))
    busy = {(device, t) for start, length, device in spans for t in range(start, start + length)}
    assert frame.value((), TIME) == len(busy)
    assert 0 < frame.value((), "device_util_pct") <= 100


def test_an_impossible_stamp_reaches_no_total():
    frame = rows(command("a/k", 10, 5), command("b/k", 20, 30))
    assert frame.value((), TIME).code == frame.value(("a",), TIME).code == "impossible-value"
    assert frame.value(("b",), TIME) == 10


def test_a_run_with_a_path_of_its_own_spoils_only_the_rows_above_it():
    first = rows(command("a/k", 1, 11), command("b/k", 20, 30))
    merge = Merge(first)
    merge.add(1, [first], patched=False)
    merge.add(
        2,
        [rows(command("a/k", 1, 13), command("b/new", 14, 15), command("b/k", 20, 34))],
        patched=False,
    )
    assert merge.differences == ["b/new (0 times, but 1 in run 2)"]
    samples = merge.collect(PORTABLE[TIME]).samples[TIME]
    assert (
        str(samples.tolist())
        == "[[20.0, nan], [10.0, 12.0], [10.0, 12.0], [10.0, nan], [10.0, 14.0]]"
    )


@pytest.mark.parametrize(
    ("typed", "api", "passes", "steps"),
    [
        ("default", cuda, 1, [Step(0)]),
        ("default", opencl, 0, [Step()]),
        ("default,widths", cuda, 1, [Step(0), Step(patched=True)]),
        ("widths", cuda, 0, [Step(), Step(patched=True)]),  # its time is taken unpatched
        ("memory_8b", cuda, 0, [Step(patched=True)]),
        ("memory_8b", opencl, 0, [Step()]),
        ("l2_hit_pct,utilisation", opencl, 2, [Step(0), Step(1), Step()]),
    ],
)
def test_the_runs_that_counters_take(typed, api, passes, steps):
    assert Wanted(*resolve(typed, print), None).steps(api.COUNTERS, passes) == steps


def test_a_counter_that_is_named_beside_the_default_set_is_kept():
    wanted = Wanted(*resolve("default,l2_hit_pct,draws", print), None)
    assert (wanted.one_pass, wanted.hardware[-1], "tex_util_pct" in wanted.hardware) == (
        False,
        "l2_hit_pct",
        False,
    )
    assert wanted.plan(cuda.COUNTERS, {}).unavailable["draws"].code == "not-in-api"
