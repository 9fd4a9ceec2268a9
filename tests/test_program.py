"""A profiled program behaves as it would alone."""

import os
import signal
import subprocess
import sys

import pytest
from conftest import cli, python, software_only

FRAMES = "\nfor _ in range(4): draw(); context.swap()\n"


def same_output(tmp_path, *words, options=(), **settings):
    bare = python(*words, **settings)
    run = cli("capture", "-o", tmp_path / "a.rpcap", *options, *words, **settings)
    assert (bare.returncode, run.returncode) == (0, 0), bare.stderr + run.stderr
    assert run.stdout == bare.stdout
    return bare.stdout


@pytest.mark.parametrize("words", [["program.py"], ["-m", "program"]])
def test_arguments_path_environment_and_input(words, script, tmp_path):
    script(
        "print(sys.argv, sys.path, __name__, __file__, sorted(os.environ.items()), input())"
        + FRAMES
    )
    printed = same_output(tmp_path, *words, "--frame", "a b", "-o", cwd=tmp_path, input="typed\n")
    assert "'--frame', 'a b', '-o']" in printed


def test_its_own_modules_and_sitecustomize_still_win(script, tmp_path, monkeypatch):
    script("mine = True", "msgpack.py", bare=True)
    (tmp_path / "site").mkdir()
    script("print('customised')", "site/sitecustomize.py", bare=True)
    program = script("import msgpack; print(msgpack.mine)" + FRAMES)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    run = cli("capture", "-o", tmp_path / "a.rpcap", program)
    # One is the command's own.
    assert sorted(run.stdout.split()) == ["True", "customised", "customised"]


def test_gl_errors_and_debug_messages_are_its_own(script, tmp_path):
    program = script("""
        messages = []
        callback = gl.GLDEBUGPROC(lambda source, kind, *rest: messages.append(kind))
        gl.glEnable(gl.GL_DEBUG_OUTPUT); gl.glEnable(gl.GL_DEBUG_OUTPUT_SYNCHRONOUS)
        gl.glDebugMessageCallback(callback, None)
        for frame in range(5):
            kit.raw("glDrawArrays", gl.GL_TRIANGLES, 0, 3)
            if frame % 2 == 0:
                kit.raw("glDepthFunc", 1)
            context.swap()
            kit.raw("glClear", 0)
            errors = [kit.raw("glGetError", result=kit.ct.c_int) for _ in range(2)]
            print(errors, messages.count(gl.GL_DEBUG_TYPE_ERROR))
    """)
    assert same_output(tmp_path, program, options=["--frame", 3]).startswith(
        "[1280, 0] 1\n[0, 0] 1"
    )
    assert cli("replay", tmp_path / "a.rpcap").returncode == 0


@software_only  # a child that exits tears down the NVIDIA driver in its parent
def test_forks_and_children(script, tmp_path):
    program = script("""
        import subprocess
        draw()
        if not (child := os.fork()):
            sys.exit(7)
        print(os.waitpid(child, 0)[1] >> 8, flush=True)
        subprocess.run([sys.executable, "-c", "import sys; print('rangeprof' in sys.modules)"])
        context.swap()
    """)
    assert same_output(tmp_path, program) == "7\nFalse\n"


def test_drawing_on_another_thread_while_more_make_contexts(script, tmp_path):
    program = script("""
        import threading
        def render():
            own = kit.Context(window=True); kit.target()
            gl.glUseProgram(kit.program("void main() { colour = uv.xyxy; }"))
            for _ in range(4):
                draw(); print(kit.pixels().sum()); own.swap()
        threads = [threading.Thread(target=job) for job in (render, kit.Context, kit.Context)]
        for thread in threads: thread.start()
    """)
    assert len(same_output(tmp_path, program).split()) == 4


@pytest.mark.parametrize("kind", ["SystemExit", "TimeoutError"])
def test_a_signal_that_arrives_inside_a_hooked_call_reaches_the_program(kind, script, tmp_path):
    program = script(f"""
        import signal
        def ring(*_): raise {kind}("alarm")
        signal.signal(signal.SIGALRM, ring)
        gl.glUseProgram(kit.program(
            "void main() {{ for (int i = 0; i < 999; i++) colour = sin(colour + uv.x); }}"))
        for _ in range(10):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.03)
                while True:
                    draw(); gl.glFinish()
            except {kind} as error:
                print(error)
    """)
    run = cli("capture", "--frame", 10**8, "-o", tmp_path / "a.rpcap", program)
    assert run.stdout == "alarm\n" * 10
    assert "Exception ignored" not in run.stderr


def test_a_failure_after_the_frame_is_mentioned(script):
    run = cli("profile", "--counters", "draws", script(FRAMES + "sys.exit(9)"))
    assert (run.returncode, "exited with status 9 after frame 3" in run.stderr) == (0, True)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_stopping_the_profiler_leaves_no_process_or_file(number, script, tmp_path):
    program = script("print(os.getpid(), flush=True); time.sleep(99)")
    (temporary := tmp_path / "temporary").mkdir()
    with subprocess.Popen(
        [sys.executable, "-m", "rangeprof", "profile", program],
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(temporary)},
    ) as process:
        child = int(process.stderr.readline())
        process.send_signal(number)
        assert process.wait(30) == 128 + number
    assert not os.path.exists(f"/proc/{child}")
    assert not list(temporary.iterdir())


@pytest.mark.parametrize("target", ["GL_SAMPLES_PASSED", "GL_TIME_ELAPSED"])
def test_its_own_query_around_a_profiled_range_keeps_its_answer(target, script, tmp_path):
    program = script(f"""
        query = kit.create("Querie", gl.{target})
        for _ in range(4):
            gl.glBeginQuery(gl.{target}, query)
            push("one"); draw(); gl.glPopDebugGroup(); draw()
            gl.glEndQuery(gl.{target}); context.swap()
            answer = gl.glGetQueryObjectuiv(query, gl.GL_QUERY_RESULT)
            print(answer if "SAMPLES" in "{target}" else answer > 0, gl.glGetError())
    """)
    run = cli("profile", "--repeat", 1, "-o", tmp_path / "a.json", program)
    assert run.returncode == 0, run.stderr
    assert run.stdout == ("8192 0\n" if "SAMPLES" in target else "True 0\n") * 4


def test_its_finalizers_do_not_run_inside_a_snapshot(script):
    program = script("""
        import gc
        class Image:
            def __init__(self): self.name, self.cycle = kit.texture(size=2), self
            def __del__(self): gl.glDeleteTextures(1, [self.name])
        gc.set_threshold(300, 1, 1)
        for _ in range(5):
            images = [Image() for _ in range(40)]
            gc.collect(); del images
            draw(); context.swap()
    """)
    run = cli("profile", "--frame", 3, "--counters", "draws", program)
    assert (run.returncode, "Exception" in run.stderr) == (0, False), run.stderr


def test_what_a_stopped_program_had_started_is_stopped_too(script):
    program = script("""
        import subprocess
        subprocess.Popen(["sleep", "999"])
        while True:
            draw(); context.swap()
    """)
    assert cli("profile", "--counters", "draws", program).returncode == 0  # and its pipes close


def test_a_side_that_fails_halfway_does_not_pass(script):
    whole, half = script("draw(); draw()", "whole.py"), script("draw(); sys.exit(7)", "half.py")
    run = cli("check", whole, half)
    assert (run.returncode, "half.py exited with status 7, so" in run.stderr) == (3, True)
    assert "[side-failed]" in run.stderr


@pytest.mark.parametrize("command", [["profile", "--counters", "draws"], ["live", "--duration", 1]])
@pytest.mark.parametrize(
    ("on_interrupt", "ends_itself"),
    [("pass", False), ("go_on(2); print('saved'); break", True)],
    ids=["swallowed", "handled"],
)
def test_an_event_loop_that_swallows_the_interrupt_is_not_waited_for(
    command, on_interrupt, ends_itself, script, tmp_path
):
    program = script(f"""
import signal, sys, time
frames = 0
signal.signal(signal.SIGTERM, lambda *_: sys.exit(print("terminated", frames < 150)))
def go_on(seconds):
    global frames
    for _ in range(round(seconds * 20)):
        draw(); context.swap(); time.sleep(0.05)
        frames += 1
while True:
    try:
        go_on(100)
    except KeyboardInterrupt:
        {on_interrupt}
""")
    run = cli(*command, "-o", tmp_path / "a.json", program)
    expected = "saved" if ends_itself else "terminated True"
    assert (run.returncode, run.stdout.strip()) == (0, expected), run.stderr


@pytest.mark.parametrize(
    ("handler", "expected"), [("", "terminated True"), ("signal.signal(2, save)", "saved")]
)
def test_a_scripts_background_job_is_waited_for_only_if_it_hears_the_interrupt(
    handler, expected, script
):
    program = script(f"""
        import signal
        frames, last = 0, 2000
        def save(*_):
            global last
            last = frames + 40
        {handler}
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(print("terminated", frames < 200)))
        while (frames := frames + 1) < last:
            draw(); context.swap(); time.sleep(0.05)
        print("saved")
    """)
    start = "sh", "-c", '"$0" "$1" & wait', sys.executable, program  # `&` ignores SIGINT
    run = cli("profile", "--counters", "draws", "-o", f"{program}.json", "--", *start)
    assert (run.returncode, run.stdout.strip()) == (0, expected), run.stderr
