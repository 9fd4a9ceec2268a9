"""Where frames end, which one is taken, and how ranges fall across them."""

import signal
from functools import partial

import pytest
from conftest import cli

import rangeprof
from rangeprof.gl import rpcap


def taken(program, **options):
    profile = rangeprof.profile(program, counters="draws", **options)
    assert profile.replay["matches_original"]
    return profile.frame["number"], profile.frame["ended_by"], profile[()].values["draws"]


@pytest.mark.parametrize(
    ("end", "rule"),
    [
        ("context.swap()", "swap"),
        ("rangeprof.frame()", "frame()"),
        ("gl.glFinish()", "readback"),
        ("kit.pixels(); kit.pixels(); gl.glFinish()", "readback"),
        ("gl.glFinish(); kit.pixels(); context.swap()", "swap"),
        ("rangeprof.frame(); context.swap()", "frame()"),
        ("context.swap(); rangeprof.frame()", "swap"),
    ],
)
@pytest.mark.parametrize("frame", [1, 6])
def test_frames_count_from_one(end, rule, frame, script):
    program = script(f"""
        for number in range(1, 9):
            for _ in range(number):
                draw()
            {end}
    """)
    assert taken(program, frame=frame) == (frame, rule, frame)


def test_readbacks_before_the_first_swap_end_no_frames(script):
    program = script("""
        for _ in range(5):
            draw(); gl.glFinish()
        for _ in range(4):
            draw(); draw(); context.swap()
    """)
    assert taken(program, frame=1) == (1, "swap", 7)
    assert taken(program) == (3, "swap", 2)
    assert taken(program, frame=2, frame_end="readback") == (2, "readback", 1)


@pytest.mark.parametrize(
    "ending",
    [
        "",
        "sys.exit(0)",
        "gl.glDeleteTextures([1]); kit.EGL.eglTerminate(context.display)",
        "kit.EGL.eglMakeCurrent(context.display, None, None, None)",
    ],
)
def test_a_program_with_one_frame_and_no_end_to_it(ending, script):
    assert taken(script(f"draw(); draw()\n{ending}")) == (1, "exit", 2)


def test_the_default_is_a_steady_frame_or_else_the_last(script):
    program = script("""
        for count in map(int, sys.argv[1:]):
            for _ in range(count):
                draw()
            context.swap()
    """)
    assert taken([program, *"9 1 5 7 7 7".split()]) == (5, "swap", 7)
    assert taken([program, "4", "2"]) == (2, "swap", 2)
    assert taken([program, "0", "3", "0"]) == (2, "swap", 3)


@pytest.mark.parametrize("end", ["context.swap()", "gl.glFinish()"])
def test_an_endless_program_is_stopped_and_cleans_up(end, script, tmp_path):
    program = script(f"""
        try:
            while True:
                draw(); {end}
        finally:
            print("cleaned up")
    """)
    in_background = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
    run = cli("capture", "-o", tmp_path / "a.rpcap", program, preexec_fn=in_background)
    assert (run.returncode, run.stdout) == (0, "cleaned up\n")
    assert "Traceback" not in run.stderr


@pytest.mark.parametrize(
    ("body", "options", "code"),
    [
        ("draw(); context.swap()", ["--frame", 5], "ended after 1 frame, short of frame 5"),
        ("draw(); context.swap(); context.swap()", ["--frame", 2], "frame 2 draws nothing"),
        ("", [], "[no-work]"),
        ("draw(); raise ValueError('half a frame')", [], "exited with status 1"),
        ("draw(); os.abort()", [], "killed by signal 6"),
        ("draw(); os._exit(0)", [], "[no-frame-end]"),
        ("draw(); time.sleep(99)", ["--timeout", 6], "draws were seen, but no frame ended"),
    ],
)
def test_no_frame_is_a_diagnosis(body, options, code, script):
    run = cli("profile", *options, script(body))
    assert (run.returncode, run.stdout) == (3, "")
    assert code in run.stderr


def test_a_program_without_opengl(script):
    run = cli("profile", script("print('hello')", bare=True))
    assert (run.returncode, run.stdout, "[no-gl]" in run.stderr) == (3, "", True)


def test_a_capture_does_not_grow_with_its_frame_number(script, tmp_path):
    program = script("""
        for _ in range(3001):
            image = kit.texture(size=2); draw(); gl.glDeleteTextures([image]); context.swap()
    """)
    early, late = (rangeprof.capture(program, tmp_path / f"{n}.rpcap", frame=n) for n in (2, 3000))
    assert len(rpcap.read(late).calls) == len(rpcap.read(early).calls)
    assert abs(late.stat().st_size - early.stat().st_size) < 200


def test_a_group_that_spans_frames_and_a_spare_pop(script):
    program = script("""
        for frame in range(1, 7):
            if frame == 1:
                push("long")
            draw()
            if frame == 5:
                gl.glPopDebugGroup(); draw(); kit.raw("glPopDebugGroup"); kit.raw("glGetError")
            context.swap()
    """)
    profile = rangeprof.profile(program, frame=5, counters="draws")
    assert [(r.path, r.values["draws"]) for r in profile.ranges] == [
        ((), 2),
        (("long",), 1),
        (("(outside ranges)",), 1),
    ]
    assert profile.notes == [
        "The frame closes a range that is not open.",
        "The range 'long' began in an earlier frame.",
    ]


def test_ranges_close_on_exceptions_and_decorate(script):
    program = script("""
        @rangeprof.range("decorated")
        def work(depth):
            draw()
            return work(depth - 1) if depth else "result"
        for _ in range(4):
            with rangeprof.range("whole"):
                try:
                    with rangeprof.range("fails"):
                        draw(); raise KeyError
                except KeyError:
                    assert work(1) == "result"
                context.swap()
    """)
    profile = rangeprof.profile(program, counters="draws")
    assert {r.path: (r.count, r.values["draws"]) for r in profile.ranges[1:]} == {
        ("whole",): (1, 3),
        ("whole", "fails"): (1, 1),
        ("whole", "decorated"): (1, 2),
        ("whole", "decorated", "decorated"): (1, 1),
    }


@pytest.mark.parametrize(
    ("end", "rule"), [("glfw.swap_buffers(window)", "swap"), ("context.finish()", "readback")]
)
@pytest.mark.parametrize("api", ["NATIVE", "EGL"])
def test_the_swap_that_glfw_makes_for_a_new_window_is_no_frame(end, rule, api, display, script):
    program = script(
        f"""
        import glfw, moderngl
        glfw.init()
        glfw.window_hint(glfw.CONTEXT_CREATION_API, glfw.{api}_CONTEXT_API)
        glfw.make_context_current(window := glfw.create_window(64, 48, "", None, None))
        loader = type("Loader", (), {{"load_opengl_function": staticmethod(glfw.get_proc_address)}})
        moderngl.init_context(loader())
        context = moderngl.get_context()
        shader = context.program("#version 330\\nvoid main() {{ gl_Position = vec4(0, 0, 0, 1); }}")
        for number in range(1, 5):
            for _ in range(number):
                context.vertex_array(shader, []).render(moderngl.POINTS, 1)
            {end}
        glfw.terminate()
        """,
        bare=True,
    )
    assert [taken(program, frame=n) for n in (1, 3)] == [(1, rule, 1), (3, rule, 3)]


def test_a_range_that_holds_the_frames_end_counts_once(script):
    program = script("""
        numbers = kit.buffer(kit.np.zeros(9))
        for _ in range(5):
            with rangeprof.range("step"):
                draw()
                gl.glMapNamedBufferRange(numbers, 0, 4, gl.GL_MAP_READ_BIT)
                gl.glUnmapNamedBuffer(numbers)
                kit.pixels()
    """)
    profile = rangeprof.profile(program, counters="draws")
    assert [(r.path, r.count, r.values["draws"]) for r in profile.ranges] == [
        ((), 1, 1),
        (("step",), 1, 1),
    ]
    assert profile.notes == []


def test_set_up_is_not_taken_for_the_frame(script):
    cleared = "for _ in range(12): gl.glClear(gl.GL_COLOR_BUFFER_BIT); gl.glFinish()\n"
    assert taken(script(cleared + "draw(); draw()")) == (13, "exit", 2)
    baked = "for _ in range(12): draw(); gl.glFinish(); time.sleep(0.25)\n"
    marked = "for _ in range(3): draw(); draw(); rangeprof.frame()"
    assert taken(script(baked + marked)) == (3, "frame()", 2)


def test_a_first_frame_that_starts_with_transform_feedback(script):
    program = script(
        """
        import moderngl
        context = moderngl.create_context(standalone=True, backend="egl", libgl="libGL.so.1", libegl="libEGL.so.1")
        context.framebuffer(context.texture((4, 4), 4)).use()
        shader = context.program("#version 330\\nout float x; void main() { x = gl_VertexID; }", varyings=["x"])
        context.vertex_array(shader, []).transform(numbers := context.buffer(reserve=400), vertices=100)
        numbers.read()
        """,
        bare=True,
    )
    assert taken(program) == (1, "readback", 1)


def test_a_decorated_generator_or_coroutine_holds_its_own_work_alone(script):
    program = script("""
        import asyncio
        @rangeprof.range("steps")
        def steps():
            draw(); assert (yield 1) == 2; draw()
        @rangeprof.range("stream")
        async def stream():
            draw(); await asyncio.sleep(0); yield 5; draw()
        @rangeprof.range("task")
        async def task():
            draw(); await asyncio.sleep(0)
            return [each async for each in stream()]
        async def other():
            draw()
        async def both():
            assert await asyncio.gather(task(), other()) == [[5], None]
        walk = steps(); next(walk); draw()
        try: walk.send(2)
        except StopIteration: asyncio.run(both())
        context.swap()
    """)
    found = {
        row.path: row.values["draws"] for row in rangeprof.profile(program, counters="draws").ranges
    }
    assert found == {
        (): 7,
        ("steps",): 2,
        ("task",): 3,
        ("task", "stream"): 2,
        ("(outside ranges)",): 2,
    }
