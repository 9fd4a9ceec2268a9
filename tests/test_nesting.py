"""Children's times fit within their parent's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from rangeprof.engine.layout import Layout, Row
from rangeprof.engine.nesting import medians, nest, without_overhead

PATHS = [(), ("a",), ("a", "x"), ("a", "y"), ("b",), ("b", "z")]


@given(arrays(float, st.tuples(st.just(6), st.integers(1, 6)), elements=st.integers(0, 10**9)))
def test_medians_nest_whatever_the_samples(samples):
    nested = nest(PATHS, samples)
    frame, a, x, y, b, z = medians(nested)
    assert (a + b <= frame, x + y <= a, z <= b) == (True, True, True)
    assert np.array_equal(nested[0], samples[0])
    assert np.array_equal(nest(PATHS, nested), nested)  # what fits is left alone


def test_a_row_that_is_shrunk_takes_its_children_along():
    a, b = [100.0, 100, 10], [10.0, 100, 100]
    nested = nest([(), ("a",), ("a", "x"), ("b",)], np.array([np.add(a, b), a, [90, 20, 10], b]))
    assert nested[1:3].tolist() == [[55, 55, 5.5], [49.5, 11, 5.5]]


def test_samples_that_each_add_up_can_have_medians_that_do_not():
    children = np.array([[100.0, 100, 10], [10, 100, 100]])
    samples = np.vstack([children.sum(axis=0), children])
    assert medians(nest([(), ("a",), ("b",)], samples)).tolist() == [110, 55, 55]


@pytest.mark.parametrize("own_ns", [0, 400_000])
def test_what_boundaries_add_is_taken_off(own_ns):
    true = np.array([*[1000.0] * 500, 900_000, 80_000])
    rows = [Row((str(i),), "draw", [(i, i + 1)]) for i in range(len(true))]
    layout = Layout([Row((), "frame", [(0, len(true) + 1)]), *rows], range(len(true) + 1))
    noise = np.random.default_rng(0).exponential(5000, (len(true) + 1, 9))
    intervals = np.append(true, own_ns)[:, None] + 50_000 + noise
    samples, cost = without_overhead(layout, intervals, {0: np.full(9, true.sum() + own_ns)})
    frame, *found = medians(samples)
    assert (frame, cost) == (true.sum() + own_ns, pytest.approx(50_000, rel=0.02))
    assert found[-2:] == pytest.approx([900_000, 80_000], rel=0.1)
    assert found[:-2] == pytest.approx([1000] * 500, rel=0.3)


def test_rows_that_are_briefer_than_a_tick_of_the_clock_keep_a_share():
    rows = [Row((str(i),), "draw", [(i, i + 1)]) for i in range(1000)]
    layout = Layout([Row((), "frame", [(0, 1000)]), *rows], range(1000))
    intervals = np.random.default_rng(0).choice([0.0, 640, 672], (1000, 5), p=[0.05, 0.5, 0.45])
    samples, _ = without_overhead(layout, intervals, {0: np.full(5, 800.0)})
    frame, *found = medians(nest([row.path for row in layout.rows], samples))
    assert 0 < min(found) <= max(found) < 10
    assert sum(found) <= frame


def test_a_row_of_many_occurrences_is_not_favoured_by_noise():
    rows = [Row((str(i),), "marked", [(i, i + 1)]) for i in range(0, 1000, 2)]
    again = Row(("again",), "marked", [(i, i + 1) for i in range(1, 1000, 2)])
    layout = Layout([Row((), "frame", [(0, 1000)]), again, *rows], range(1000))
    intervals = 2000 + 50_000 + np.random.default_rng(0).exponential(20_000, (1000, 9))
    samples, _ = without_overhead(layout, intervals, {0: np.full(9, 2e6)})
    assert medians(samples)[1] == pytest.approx(1e6, rel=0.1)
