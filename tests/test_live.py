"""`rangeprof live` on real programs and drivers."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time

import pytest
from conftest import DEMOS, KNOWN, PROGRAMS, cli, python, shortest, software_only

import rangeprof
from rangeprof.report.live import cause


@pytest.fixture
def live(tmp_path):
    def run(*words):
        done = cli("live", "-o", tmp_path / "live.json", *words)
        assert done.returncode == 0, done.stderr
        assert "Traceback" not in done.stderr
        result = rangeprof.load(tmp_path / "live.json")
        result.printed = done.stdout
        return result

    return run


@pytest.fixture
def program(script):
    """As `script`, with a line that comes before the context."""

    def save(head, body):
        path = script(body)
        with open(path, "r+") as file:
            text = file.read()
            file.seek(0)
            file.write(f"{head}\n{text}")
        return path

    return save


def rows(profile):
    return [
        (row.path, row.count, row.kind, row.values["draws"], row.values["dispatches"])
        for row in profile.ranges
    ]


def test_the_result_has_the_fixed_fields_and_report_reads_it(counted, tmp_path):
    run = cli("live", "--frames", 3, "--format", "json", KNOWN, "counts")
    result = json.loads(run.stdout)
    assert (result["schema"], result["device"]["api"]) == (1, "opengl")
    assert result["replay"] == {"matches_original": True, "passes": 0, "live": True}
    assert (result["frame"]["frames"], result["frame"]["ended_by"]) == (3, "frame()")
    (saved := tmp_path / "result.json").write_text(run.stdout)
    profile = rangeprof.load(saved)
    assert rows(profile) == rows(counted)
    assert profile["empty"].values["gpu_time_ns"] == 0 < profile["outer"].values["gpu_time_ns"]
    table = cli("report", saved).stdout
    assert all(text in table for text in ("3 frames of known.py", "p99", "└ quarter ×3", "limited"))


@pytest.mark.parametrize("view", ["range", "draw"])
def test_unmarked_work_is_named_as_profile_names_it(view, live):
    replayed = rangeprof.profile([KNOWN, "unmarked"], counters="draws,dispatches", by=view)
    assert rows(live("--by", view, KNOWN, "unmarked")) == rows(replayed)


def test_a_runs_name_takes_all_its_draws_into_account(script, live):
    path = script("""
    def sky(): gl.glDrawArrays(4, 0, 3)
    def ground(): gl.glDrawArrays(4, 0, 3)
    for _ in range(4):
        sky(); ground()
        gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, 1, 1, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, None)
        ground(); context.swap()
    """)
    result = live(path)
    assert [(row.path, row.values["draws"]) for row in result.ranges[1:]] == [
        (("sky: 64×64 RGBA8",), 3)
    ]
    assert result.timeline.ranges["sky: 64×64 RGBA8",].frames == 4


@pytest.mark.parametrize("place", [0, 2])
@pytest.mark.alone
def test_the_dear_range_is_the_dear_one(place, live):
    result = live(KNOWN, "dear", place)
    times = shortest(result)[1:]
    assert times.pop(place) > 3 * max(times)
    assert result.timeline.limit == "gpu"


@pytest.mark.alone
def test_a_stutter_is_kept_whole_and_explained(script, live):
    result = live(
        "--skip",
        2,
        script("""
    for frame in range(1, 31):
        with rangeprof.range("scene"):
            with rangeprof.range("load"):
                time.sleep(0.3 if frame == 17 else 0.004)
            draw()
        context.swap()
    """),
    )
    timeline = result.timeline
    slowest = timeline.slowest[0]
    assert (timeline.frames, timeline.limit, slowest.number) == (28, "cpu", 17)
    assert slowest["scene", "load"].cpu_time_ns > 3e8 > 3 * slowest.gpu_time_ns
    assert (
        timeline.ranges["scene", "load"].cpu_time_ns.worst == slowest["scene", "load"].cpu_time_ns
    )
    assert cause(slowest, timeline).startswith("CPU +")
    assert cause(slowest, timeline).endswith("in scene/load")


@software_only
def test_a_thread_that_is_paused_at_any_point_loses_no_frame(script, live):
    result = live(
        script("""
    draw(); context.swap()
    sys.setprofile(lambda *_: time.sleep(0.0005))  # as a busy machine or the garbage collector may
    for _ in range(3):
        with rangeprof.range("scene"):
            draw()
        context.swap()
    sys.setprofile(None)
    """)
    )
    assert (result.timeline.frames, result.notes) == (4, [])


@pytest.mark.parametrize(
    ("words", "count", "rule"),
    [("finish mark swap", 5, "frame()"), ("read finish", 5, "readback"), ("", 1, "exit")],
)
def test_every_kind_of_frame_end(words, count, rule, program, live):
    path = program(
        "import as_gpu",
        """
    ends = {"finish": gl.glFinish, "read": kit.pixels, "swap": context.swap, "mark": rangeprof.frame}
    for _ in range(5 if sys.argv[1:] else 1):
        draw(); draw()
        for name in sys.argv[1:]:
            ends[name]()
    """,
    )
    result = live(path, *words.split())
    assert (result.frame["frames"], result.frame["ended_by"]) == (count, rule)
    assert result.samples["draws"][0].tolist() == [2] * count


def test_frames_stops_an_endless_program_and_its_output_stays_out_of_the_result(script):
    run = cli(
        "live",
        "--frames",
        7,
        "--format",
        "csv",
        script("""
    print("hello")
    try:
        while True: draw(); context.swap(); time.sleep(0.002)
    finally:
        print("cleaned up")
    """),
    )
    header, whole, _ = (line.split(",") for line in run.stdout.splitlines())
    assert (run.returncode, dict(zip(header, whole, strict=True))["frames"]) == (0, "7")
    assert all(text in run.stderr for text in ("hello", "cleaned up", "Stopped the program"))


def test_ctrl_c_ends_the_run_with_its_result(script, tmp_path):
    path = script("""
    for frame in range(10**9):
        draw(); context.swap(); time.sleep(0.002)
        if frame == 20: print("going", flush=True)
    """)
    command = [sys.executable, "-m", "rangeprof", "live", "-o", tmp_path / "a.json", path]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 0
    assert rangeprof.load(tmp_path / "a.json").timeline.frames > 20


def test_duration_stops_a_program_that_has_gone_quiet_and_keeps_its_frames(program, live):
    path = program(
        "import as_gpu", "\n    for _ in range(2): draw(); context.swap()\n    time.sleep(99)"
    )
    assert live("--duration", 1, path).timeline.frames == 2


def test_a_crash_keeps_the_frames_before_it(script, live):
    result = live(script("for _ in range(3): draw(); context.swap(); time.sleep(0.1)\nos.abort()"))
    assert result.timeline.frames >= 2
    assert "killed by signal 6" in result.notes[-1]


@pytest.mark.parametrize(
    ("words", "status", "text"),
    [
        (["--frames", "0", KNOWN], 2, "frames must be"),
        (["--counters", "gpu_idel", KNOWN], 2, "did you mean gpu_idle"),
        (["-m", "this"], 3, "[no-live-gl]"),
        pytest.param(
            ["--counters", "gpu_idle", KNOWN, "counts"],
            3,
            "cannot sample gpu_idle",
            marks=software_only,
        ),
    ],
)
def test_what_cannot_be_done_says_why(words, status, text):
    run = cli("live", *words)
    assert (run.returncode, text in run.stderr, run.stdout) == (status, True, "")


def test_threads_and_contexts_keep_their_own_counts(program, live):
    result = live(
        program(
            "import as_gpu, threading",
            """
    def render(name, draws):
        first, second = kit.Context(), kit.Context()
        for each in first, second:
            each.use(); kit.target(); gl.glUseProgram(kit.program("void main() { colour = uv.xyxy; }"))
        for _ in range(20):
            with rangeprof.range(name):
                for each in first, second:
                    each.use()
                    for _ in range(draws): draw()
                    gl.glFinish()
            rangeprof.frame()
    threads = [threading.Thread(target=render, args=each) for each in (("a", 3), ("b", 5))]
    for each in threads: each.start()
    for each in threads: each.join()
    """,
        )
    )
    assert result.timeline.frames == 40
    assert [set(result.samples["draws"][i].compressed()) for i in (1, 2)] in (
        [{6}, {10}],
        [{10}, {6}],
    )


def test_legacy_drawing_gets_no_stamp_where_none_is_allowed(script, live):
    result = live(
        script(
            """
    import as_gpu, kit, rangeprof
    from kit import gl
    context = kit.Context(compatibility=True, window=True)
    def triangle():
        gl.glBegin(gl.GL_TRIANGLES)
        with rangeprof.range("inside"):
            for corner in (0, 0), (1, 0), (0, 1): gl.glVertex2f(*corner)
        gl.glEnd()
    for _ in range(3):
        with rangeprof.range("compile"):
            gl.glNewList(1, gl.GL_COMPILE); triangle(); triangle(); gl.glEndList()
        with rangeprof.range("call"):
            gl.glCallList(1); gl.glCallList(2 - 1)
        with rangeprof.range("direct"):
            triangle()
        context.swap()
    print(gl.glGetError())
    """,
            bare=True,
        )
    )
    assert [result[name].values["draws"] for name in ("compile", "call", "direct")] == [0, 4, 1]
    assert (result.timeline.frames, result.printed) == (3, "0\n")


def test_opengl_es_is_timed_and_keeps_its_errors(script, live):
    result = live(
        script(
            """
    import as_gpu, kit
    from kit import gl, np, raw
    context = kit.Context(es=True, window=True)
    names = np.zeros(2, np.uint32)
    raw("glGenTextures", 1, names); raw("glGenFramebuffers", 1, names[1:])
    raw("glBindTexture", gl.GL_TEXTURE_2D, names[0]); raw("glTexStorage2D", gl.GL_TEXTURE_2D, 1, gl.GL_RGBA8, 32, 16)
    raw("glBindFramebuffer", gl.GL_FRAMEBUFFER, names[1])
    raw("glFramebufferTexture2D", gl.GL_FRAMEBUFFER, gl.GL_COLOR_ATTACHMENT0, gl.GL_TEXTURE_2D, names[0], 0)
    raw("glEnable", 1234)
    for _ in range(4):
        for framebuffer in names[1], 0:
            raw("glBindFramebuffer", gl.GL_FRAMEBUFFER, framebuffer); raw("glClear", gl.GL_COLOR_BUFFER_BIT)
        raw("glClearColor", *[kit.ct.c_float(1)] * 4)
        context.swap()
    print([raw("glGetError", result=kit.ct.c_int) for _ in range(2)])
    """,
            bare=True,
        )
    )
    assert [row.path for row in result.ranges] == [
        (),
        ("raw: 32×16 RGBA8",),
        ("raw: window 64×64",),
    ]
    assert (result.device["api"], result.timeline.frames) == ("gles", 4)
    assert (result[()].values["gpu_time_ns"] > 0, result.printed) == (True, "[1280, 0]\n")


def test_a_native_program(display, live):
    if not shutil.which("glxgears"):
        pytest.skip("needs glxgears")
    result = live("--frames", 20, "--", "glxgears")
    assert (result.timeline.frames, result.ranges[1].path) == (20, ("window 300×300",))


def test_100000_frames_leak_neither_queries_nor_memory(program, live):
    result = live(
        program(
            "import as_gpu, ctypes as ct",
            """
    def usage():
        pages = [int(open(f"/proc/{pid}/statm").read().split()[1]) for pid in (os.getpid(), os.getppid())]
        return [int(gl.glGenQueries(1)[0]), *(each * 4096 for each in pages)]
    buffer = kit.buffer(kit.np.zeros(4, "u1"))
    upload = ct.CFUNCTYPE(None)(("glNamedBufferSubData", ct.CDLL("libOpenGL.so.0")))
    for frame in range(100_000):
        if frame in (40_000, 99_999): print(usage())
        with rangeprof.range("upload"):
            upload(buffer, None, ct.c_size_t(4), b"abcd")
        if not frame: draw()
        rangeprof.frame()
    """,
        )
    )
    (_, *before), (queries, *after) = map(json.loads, result.printed.splitlines())
    assert result.timeline.frames == result.timeline.ranges["upload",].frames == 100_000
    assert queries < 30_000  # of 200,000 stamps; so many wait to be read at one time
    assert max(b - a for a, b in zip(before, after, strict=True)) < 8e6


# The Python users' troubles with other tools


def test_pyopengl_imported_after_the_hook_counts_once_and_keeps_its_own_errors(program, live):
    result = live(
        program(
            "import as_gpu",
            """
    from OpenGL.GL import glDrawArrays, glMemoryBarrier
    for frame in range(3):
        glDrawArrays(4, 0, 3); glMemoryBarrier(gl.GL_ALL_BARRIER_BITS); context.swap()
        if frame == 1:
            kit.raw("glGetQueryObjectuiv", 10**6, gl.GL_QUERY_RESULT, kit.np.zeros(1, "u4"))
            kit.raw("glBindFramebuffer", gl.GL_FRAMEBUFFER, 0); kit.raw("glClear", gl.GL_COLOR_BUFFER_BIT)
            print(gl.glGetError(), gl.glGetError())
    """,
        )
    )
    assert (result.samples["draws"][0].tolist(), result.printed) == ([1, 1, 1], "1282 0\n")


def test_pyglet_opens_one_window_after_another(display, live, script):
    path = script(
        f"import as_gpu, runpy; runpy.run_path({str(PROGRAMS / 'with_pyglet.py')!r})", bare=True
    )
    result = live(path)
    assert (result.timeline.frames, result[()].values["draws"] >= 2) == (5, True)


def test_mujocos_passes_are_inferred_and_its_readback_is_apart(live):
    pytest.importorskip("mujoco")
    result = live(PROGRAMS / "with_mujoco.py")
    names = [row.path[0] for row in result.ranges[1:]]
    assert {"512×512 DEPTH24_STENCIL8", "readback"} < set(names)
    assert result.printed == python(PROGRAMS / "with_mujoco.py").stdout


def test_moderngl_in_a_glfw_window(display, live):
    result = live(DEMOS / "deferred.py", "--size", "96x54", "--shadow-size", 64, "--frames", 3)
    assert (result.frame["frames"], result.frame["ended_by"]) == (3, "swap")
    assert (result[()].values["draws"], result["bloom", "upsample"].values["draws"]) == (142, 5)


@pytest.mark.parametrize("command", ["live", "monitor"])
def test_the_view_in_a_terminal(command, script, tmp_path):
    if not shutil.which("tmux"):
        pytest.skip("needs tmux")
    path = script(f"""
    for frame in range(10**6):
        with rangeprof.range("sh\\x1b[2Jadow"): draw()
        context.swap(); print("line", frame, flush=True); time.sleep(0.02)
        if os.path.exists({str(tmp_path / "stop")!r}): break
    """)
    words = {
        "live": ["-m", "rangeprof", "live"],
        "monitor": [PROGRAMS / "fake_nvml.py", "monitor", sys.executable],
    }
    line = shlex.join(map(str, [sys.executable, *words[command], path]))

    def tmux(*words):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", tmp_path / "socket", *words]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def screen_with(text, *more):
        deadline = time.monotonic() + 60
        while text not in (screen := tmux("capture-pane", "-p", *more)):
            assert time.monotonic() < deadline, screen
            time.sleep(0.1)
        return screen

    tmux("new-session", "-d", "-x", "100", "-y", "30", f"{line}; echo status $?; sleep 99")
    try:
        during = screen_with(" now ")
        assert ("└ sh\\x1b[2Jadow" if command == "live" else "power cap") in during
        (tmp_path / "stop").touch()
        after = screen_with("status 0", "-S", "-")
    finally:
        tmux("kill-server")
    printed = [line for line in after.splitlines() if "line" in line]
    assert printed == [f"line {n}" for n in range(len(printed))]
    assert " now " not in after
