"""`rangeprof.Session` inside programs that were started in the ordinary way."""

import json

import pytest
from conftest import DEMOS, cli, python, software_only
from PIL import Image

import rangeprof


def printed(path, *words):
    run = python(*words, path)
    assert run.returncode == 0, run.stderr
    assert "Traceback" not in run.stderr
    return [json.loads(line) for line in run.stdout.splitlines()]


@pytest.fixture
def program(script):
    return lambda body: script(
        f"\n    import as_gpu, json\n    def say(*values): print(json.dumps(values)){body}"
    )


def test_it_attaches_late_and_gives_the_latest_frame(program):
    found = printed(
        program("""
    @rangeprof.range("decorated")
    def fails():
        draw()
        raise KeyError
    def frame():
        push("group")
        with rangeprof.range("inner"): draw()
        gl.glPopDebugGroup()
        for _ in range(2):
            try: fails()
            except KeyError: pass
        rangeprof.frame()
    for _ in range(5): frame()
    with rangeprof.Session() as session:
        try: session.profile()
        except rangeprof.CannotMeasureError as error: say(session.latest, error.reason.code)
        for _ in range(3): frame()
        latest = session.wait()
    frame()
    say(latest.number, session.latest.number, list(latest.ranges), latest["decorated"].occurrences)
    say(0 < latest["group", "inner"].gpu_time_ns <= latest["group"].gpu_time_ns < latest.gpu_time_ns)
    say(session.profile()[()].values["draws"], session.profile().timeline.frames)
    say(any(map(gl.glIsQuery, range(1, 600))), rangeprof.model.markers.timer)
    """)
    )
    paths = [[], ["group"], ["group", "inner"], ["decorated"]]
    assert found == [[None, "no-frames"], [3, 3, paths, 2], [True], [3, 3], [False, None]]


def test_it_leaves_queries_bindings_and_errors_alone(program):
    found = printed(
        program("""
    samples, elapsed = gl.glGenQueries(2)
    results = kit.buffer(kit.np.full(4, 7, "u4"))
    gl.glBindBuffer(gl.GL_QUERY_BUFFER, results)
    gl.glBeginQuery(gl.GL_SAMPLES_PASSED, samples); gl.glBeginQuery(gl.GL_TIME_ELAPSED, elapsed)
    kit.raw("glEnable", 1234)
    with rangeprof.Session() as session:
        for _ in range(3):
            with rangeprof.range("draw"): kit.raw("glDrawArrays", 4, 0, 3)
            rangeprof.frame()
        say(session.wait().number)
    say(gl.glGetError(), gl.glGetError(), int(gl.glGetInteger(gl.GL_QUERY_BUFFER_BINDING)) == results)
    gl.glEndQuery(gl.GL_SAMPLES_PASSED); gl.glEndQuery(gl.GL_TIME_ELAPSED)
    say(gl.glGetBufferSubData(gl.GL_QUERY_BUFFER, 0, 16).view("u4").tolist())
    gl.glBindBuffer(gl.GL_QUERY_BUFFER, 0)
    say(int(gl.glGetQueryObjectuiv(samples, gl.GL_QUERY_RESULT)))
    """)
    )
    assert found == [[3], [1280, 0, True], [[7] * 4], [3 * 64 * 64]]


def test_closing_a_range_never_waits_and_a_silent_gpu_costs_a_bounded_wait(program):
    found = printed(
        program("""
    from rangeprof.gl.live import clocks
    clocks._PATIENCE_S = 0.05
    session = rangeprof.Session()
    def frame():
        for _ in range(1000):
            with rangeprof.range("draw"): kit.raw("glDrawArrays", 4, 0, 0)
        rangeprof.frame()
    frame()
    say(session.wait()["draw"].occurrences)
    ring, asked = session._attachment.place.clock, set()
    def never(query, what, out):
        asked.add(what); out[0] = 0
    ring._get = never
    frame(); frame()
    say(session.latest.number, session.wait().number, asked == {gl.GL_QUERY_RESULT_AVAILABLE})
    say(session.profile().notes[0])
    """)
    )
    assert found[:2] == [[1000], [1, 1, True]]
    assert found[2][0].endswith("are left out: 2.")


def test_it_makes_no_call_in_another_context_or_in_none(program):
    found = printed(
        program("""
    session = rangeprof.Session()
    def frame():
        with rangeprof.range("clear"): kit.raw("glClear", gl.GL_COLOR_BUFFER_BIT)
        rangeprof.frame()
    frame()
    other = kit.Context(window=True)
    frame(); session.wait()
    say(gl.glGetError(), any(map(gl.glIsQuery, range(1, 600))))
    kit.EGL.eglMakeCurrent(context.display, None, None, None)
    frame(); session.wait()
    context.use()
    frame()
    say(session.wait().number, session.profile().timeline.frames)
    other.use()
    with rangeprof.Session() as second:
        frame()
        say(second.wait().number, session.latest.number, gl.glGetError())
    """)
    )
    assert found == [[0, False], [4, 3], [1, 4, 0]]


def test_a_context_that_is_made_anew_gets_no_old_query(script):
    found = printed(
        script(
            """
    import as_gpu, moderngl, rangeprof
    def frame():
        with rangeprof.range("clear"): target.clear()
        rangeprof.frame()
    for turn in range(4):
        ctx = moderngl.create_context(standalone=True, backend="egl", libgl="libGL.so.1", libegl="libEGL.so.1")
        target = ctx.simple_framebuffer((8, 8))
        if not turn: session = rangeprof.Session()
        frame(); frame()
        print([session.wait().number, int(ctx.error != "GL_NO_ERROR")])
        ctx.__exit__(None, None, None); ctx.release()
    """,
            bare=True,
        )
    )
    assert found == [[2, 0]] * 4


@pytest.mark.parametrize("command", ["live", "profile"])
def test_it_works_while_rangeprof_runs_the_program(command, program, tmp_path):
    path = program("""
    with rangeprof.Session() as session:
        for _ in range(5):
            with rangeprof.range("draw"): draw()
            rangeprof.frame()
        say(session.wait().number, session.latest["draw"].gpu_time_ns > 0, [why.code for why in session.profile().unavailable.values()])
    """)
    more = ["--counters", "draws"] * (command == "profile")
    run = cli(command, *more, "-o", tmp_path / "result.json", path)
    unseen = ["calls-unseen"] * 2 if command == "profile" else []
    assert (run.returncode, json.loads(run.stdout)) == (0, [5, True, unseen]), run.stderr
    assert rangeprof.load(tmp_path / "result.json")["draw"].values["draws"] == 1


def test_without_a_context_it_says_so():
    assert "[no-context]" in python("-c", "import rangeprof; rangeprof.Session()").stderr


@software_only
def test_a_name_fails_when_it_is_added(script):
    found = printed(
        script("""
    import json
    session = rangeprof.Session()
    for name in "gpu_idle", "gpu_idel", "draws":
        try: session.add(name)
        except rangeprof.RangeprofError as error: print(json.dumps([error.exit_code, str(error)]))
    print(session.sample())
    """)
    )
    assert [each[0] for each in found[:3]] == [3, 2, 3]
    assert ("[software-renderer]" in found[0][1], "[not-sampled]" in found[2][1]) == (True, True)
    assert found[3] == {}


def test_the_demo_draws_its_timings(tmp_path):
    shot = tmp_path / "shot.png"
    run = python(DEMOS / "timings.py", "--size", "330x230", "--frames", 6, "--screenshot", shot)
    assert run.returncode == 0, run.stderr
    bars = Image.open(shot).crop((220, 8, 318, 214)).getcolors(1 << 16)
    assert {colour: count for count, colour in bars}[0xF0, 0xA8, 0x48] > 700
