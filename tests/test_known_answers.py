"""Scenes whose counts and order of cost are known, on whichever driver is here."""

from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from conftest import KNOWN, PROGRAMS, shortest, software_only

import rangeprof
from rangeprof.session.replaying.worker import Worker

FULL, QUARTER = 128 * 128, 64 * 64


def table(profile, *counters):
    return {r.path: (r.count, *(r.values[name] for name in counters)) for r in profile.ranges}


def test_counts_are_exact(counted):
    names = "draws", "dispatches", "vertices", "primitives", "cs_invocations", "samples_passed"
    assert table(counted, *names) == {
        (): (1, 5, 1, 27, 9, 320, 6 * FULL + 3 * QUARTER),
        ("outer",): (1, 4, 0, 24, 8, 0, 5 * FULL + 3 * QUARTER),
        ("outer", "quarter"): (3, 3, 0, 9, 3, 0, 3 * QUARTER),
        ("empty",): (1, 0, 0, 0, 0, 0, 0),
        ("threads",): (1, 0, 1, 0, 0, 320, 0),
        ("(outside ranges)",): (1, 1, 0, 3, 1, 0, FULL),
    }
    assert counted["outer", "quarter"].values["vs_invocations"] == 9
    # The specification lets a driver count helper invocations too.
    assert 1 <= counted["outer", "quarter"].values["fs_invocations"] / (3 * QUARTER) < 1.1


def test_children_fit_within_parents_in_every_sample(counted):
    times = dict(zip((r.path for r in counted.ranges), counted.samples["gpu_time_ns"], strict=True))
    assert times[()].shape == (3,)
    assert np.all(times["outer", "quarter"] > 0)
    assert np.all(times["outer", "quarter"] < times[("outer",)])
    assert np.all(sum(t for path, t in times.items() if len(path) == 1) <= times[()])


def test_every_statistic():
    program = [str(PROGRAMS / "features.py"), "tessellation_and_geometry"]
    values = rangeprof.profile(program, counters="statistics", repeat=1)[()].values
    # Quads with outer levels 2, 3, 4 and 5 and inner levels 4 and 3 make 14 + 6 + 4 triangles.
    assert values["gs_invocations"] == values["gs_primitives"] == values["clipper_in"] == 24
    assert values["vertices"] == values["primitives"] == values["vs_invocations"] == 1
    assert values["tes_invocations"] >= 20


@pytest.mark.alone
@pytest.mark.parametrize("place", range(3))
def test_the_dear_range_is_the_dear_one_wherever_it_stands(place):
    profile = rangeprof.profile([KNOWN, "dear", str(place)], counters="gpu_time_ns")
    times = shortest(profile)[1:]
    assert times.pop(place) > 5 * max(times)


def test_by_draw(saved):
    profile = rangeprof.profile(saved, by="draw", counters="samples_passed")
    draws = {r.path: r.values["samples_passed"] for r in profile.ranges if r.kind == "draw"}
    assert draws == {
        ("(outside ranges)", "1 glClear"): 0,
        ("(outside ranges)", "2 glDrawArrays"): FULL,
        ("outer", "3 glDrawArraysInstanced"): 5 * FULL,
        **{("outer", "quarter", f"{n} glDrawArrays"): QUARTER for n in (4, 5, 6)},
        ("threads", "7 glDispatchCompute"): 0,
    }


@pytest.fixture(scope="module")
def unmarked(tmp_path_factory):
    return rangeprof.capture([KNOWN, "unmarked"], tmp_path_factory.mktemp("known") / "a.rpcap")


def test_ranges_are_inferred_where_there_are_no_markers(unmarked):
    assert table(rangeprof.profile(unmarked, counters="draws,vertices"), "draws", "vertices") == {
        (): (1, 4, 18),
        ("shadows: 32×32 RGBA8",): (1, 2, 12),
        ("colours: 64×64 RGBA8",): (1, 1, 3),
        ("colours: 64×64 RGBA8 #2",): (1, 1, 3),
        ("dispatch tally",): (1, 0, 0),
        ("readback",): (1, 0, 0),
    }


def test_by_line_and_by_shader(unmarked):
    source = (PROGRAMS / "known.py").read_text().splitlines()
    line = source.index("        gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)") + 1
    lines = table(rangeprof.profile(unmarked, by="line", counters="vertices"), "vertices")
    assert lines[(f"known.py:{line} colours",)] == (2, 6)
    shaders = table(rangeprof.profile(unmarked, by="shader", counters="dispatches"), "dispatches")
    assert shaders[("tally",)] == (1, 1)


def test_more_ranges_than_the_pool_of_queries():
    profile = rangeprof.profile([KNOWN, "many", "1000"], counters="samples_passed")
    assert profile.values("samples_passed")[1:].tolist() == [(1 + i % 32) * 32 for i in range(1000)]


@pytest.fixture
def tiny_draws(script, tmp_path):
    program = script("""
        gl.glViewport(0, 0, 2, 2)
        with rangeprof.range("tiny"):
            for _ in range(5000):
                kit.gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)
    """)
    return rangeprof.capture(program, tmp_path / "a.rpcap")


@software_only
def test_the_renderers_memory_is_not_faulted_in_again_while_it_is_timed(tiny_draws):
    with closing(Worker(60)) as worker:
        worker.call("open", str(tiny_draws), "range", None, None)
        faults = worker.call("stand_ins:page_faults")
    assert np.median(faults) < 50  # over 300 where it is


@pytest.mark.alone
def test_a_parent_is_not_lengthened_by_timing_its_draws(tiny_draws):
    whole, split = (
        rangeprof.profile(tiny_draws, counters="gpu_time_ns", by=by) for by in ("range", "draw")
    )
    ratio = shortest(split)[1] / shortest(whole)[1]
    assert 0.25 < ratio < 4  # on llvmpipe, timing each of them takes 40 times as long
    assert not whole.device["software"] or "timing it adds" in split.notes[-1]
    draws = [row.values["gpu_time_ns"] for row in split.ranges if row.kind == "draw"]
    assert min(draws) > 0
    assert sum(draws) <= split["tiny"].values["gpu_time_ns"] <= split[()].values["gpu_time_ns"]
    assert (whole.replay["passes"], split.replay["passes"]) == (1, 3)


def test_the_programs_own_queries_do_not_clash(script):
    program = script("""
        query = kit.create("Querie", gl.GL_SAMPLES_PASSED)
        for _ in range(4):
            gl.glBeginQuery(gl.GL_SAMPLES_PASSED, query)
            with rangeprof.range("inside"):
                draw()
            gl.glEndQuery(gl.GL_SAMPLES_PASSED)
            assert gl.glGetQueryObjectuiv(query, gl.GL_QUERY_RESULT) == 64 * 64
            context.swap()
        open(sys.argv[1], "w").close()
    """)
    profile = rangeprof.profile([program, f"{program}.done"], counters="samples_passed", wait=True)
    assert profile["inside"].values["samples_passed"] == 64 * 64
    assert Path(f"{program}.done").exists()


def test_a_rectangle_that_is_flushed_alone_in_a_window_without_depth(script):
    program = script(
        """
        import kit
        from kit import EGL, gl
        real, unwanted = kit._attributes, (EGL.EGL_DEPTH_SIZE, EGL.EGL_STENCIL_SIZE)
        kit._attributes = lambda *v: real(*(a * (b not in unwanted) for a, b in zip(v, (0, *v))))
        context = kit.Context(compatibility=True, window=True, size=256)
        gl.glDisable(gl.GL_DITHER)
        gl.glUseProgram(kit.program("void main() { colour = vec4(1); }"))
        for _ in range(3):
            kit.draw()
            gl.glFinish()
        context.swap()
        """,
        bare=True,
    )
    profile = rangeprof.profile(program, frame=1, frame_end="swap", counters="samples_passed")
    assert profile[()].values["samples_passed"] == 3 * 256 * 256
