"""Frames that several contexts, windows and threads have a hand in."""

import time

import pytest
from conftest import cli

import rangeprof

COUNTS = {"counters": "draws,samples_passed", "repeat": 1}
# In the current context: a target, and a texture that the program draws.
PAINT = """
def painter(value, size):
    kit.target(size)
    image = kit.texture(size=2)
    gl.glClearTexImage(image, 0, gl.GL_RGBA, gl.GL_FLOAT, kit.np.full(4, value, "f4"))
    gl.glBindTextureUnit(0, image); gl.glEnable(gl.GL_BLEND); gl.glBlendFunc(gl.GL_ONE, gl.GL_ONE)
    gl.glUseProgram(kit.program("uniform sampler2D s; void main() { colour = texture(s, uv) / 9; }"))
    return image
"""


def rows(profile):
    assert profile.replay["matches_original"], profile.replay
    return {row.path: (row.count, *row.values.values()) for row in profile.ranges}


@pytest.mark.parametrize("frame", [1, 4])
def test_sharing_and_unrelated_contexts_with_the_same_names(frame, script):
    program = script(f"""
        exec({PAINT!r})
        a = kit.Context(); shared = painter(0.9, 8)
        b = kit.Context(share=a, compatibility=True); painter(0.5, 16); gl.glBindTextureUnit(0, shared)
        c = kit.Context(); assert painter(0.2, 32) == shared
        rangeprof.frame()
        for n in range(6):
            a.use(); push("a"); draw()
            gl.glClearTexImage(shared, 0, gl.GL_RGBA, gl.GL_FLOAT, kit.np.full(4, n / 6, "f4")); gl.glFinish()
            with rangeprof.range("others"):
                b.use(); draw()
                c.use(); draw(); draw()
            a.use(); draw(); gl.glPopDebugGroup()
            rangeprof.frame()
    """)
    found = rows(rangeprof.profile(program, frame=frame + 1, **COUNTS))
    assert found[()] == (1, 5, 2 * 64 + 256 + 2 * 1024)
    assert found["a",] == (1, 2, 2 * 64)
    assert found["others",] == (1, 3, 256 + 2 * 1024)


def test_two_windows_in_one_frame(script):
    program = script("""
        windows = []
        for size in 20, 40:
            windows.append(kit.Context(window=True, size=size, compatibility=True))
            gl.glEnable(gl.GL_BLEND); gl.glBlendFunc(gl.GL_ONE, gl.GL_ONE); gl.glColor3f(0.1, size / 400, 0)
            gl.glNewList(1, gl.GL_COMPILE); gl.glRectf(-1, -1, 1, size / 20 - 1); gl.glEndList()
            gl.glPushMatrix()
        for n in range(5):
            for each in windows:
                each.use(); gl.glCallList(1); gl.glPopMatrix(); gl.glPushMatrix()
            rangeprof.frame()
    """)
    assert rows(rangeprof.profile(program, frame=3, **COUNTS)) == {
        (): (1, 2, 200 + 1600),
        ("window 20×20",): (1, 1, 200),
        ("window 40×40",): (1, 1, 1600),
    }


def test_a_loader_thread_that_uploads_within_the_frame(script):
    program = script(f"""
        import queue, threading
        exec({PAINT!r})
        painter(0.5, 16)
        asked, loaded = queue.Queue(), queue.Queue()
        def load():
            kit.Context(share=context)
            while (value := asked.get()) is not None:
                image = kit.texture(size=2)
                kit.raw("glTextureSubImage2D", image, 0, 0, 0, 2, 2, gl.GL_RGBA, gl.GL_FLOAT, kit.np.full(16, value, "f4"))
                fence = gl.glFenceSync(gl.GL_SYNC_GPU_COMMANDS_COMPLETE, 0); gl.glFinish()
                loaded.put((image, fence))
        threading.Thread(target=load).start()
        for n in range(6):
            draw(); asked.put(n / 6); image, fence = loaded.get()
            gl.glClientWaitSync(fence, 0, 2**60); gl.glBindTextureUnit(0, image); draw()
            print(kit.pixels(16).sum())
        asked.put(None)
    """)
    profile = rangeprof.profile(program, frame=4, **COUNTS)
    assert (rows(profile)[()], profile.frame["ended_by"]) == ((1, 2, 512), "readback")


@pytest.mark.parametrize("end", ["own.swap()", "gl.glFinish()"])
def test_of_threads_with_frames_of_their_own_one_whole_frame_is_taken(end, script):
    program = script(f"""
        import threading
        exec({PAINT!r})
        ready = threading.Barrier(3)
        def render():
            own = kit.Context(window=True); painter(0.5, 8); ready.wait()
            for n in range(40):
                for _ in range(7):
                    draw(); time.sleep(0.0005)
                {end}
        threads = [threading.Thread(target=render) for _ in range(3)]
        [t.start() for t in threads]; [t.join() for t in threads]
    """)
    assert rows(rangeprof.profile(program, frame=12, **COUNTS))[()] == (1, 7, 7 * 64)


def test_workers_whose_frame_a_thread_without_a_context_ends(script):
    program = script(f"""
        import threading
        exec({PAINT!r})
        context.release()
        step = threading.Barrier(3)
        def render(size):
            kit.Context(); painter(0.5, size); step.wait()
            for n in range(6):
                step.wait()
                with rangeprof.range(f"size {{size}}"):
                    for _ in range(20):
                        draw()
                step.wait()
        [threading.Thread(target=render, args=[size]).start() for size in (8, 16)]
        step.wait()
        for n in range(6):
            step.wait(); step.wait(); rangeprof.frame()
    """)
    assert rows(rangeprof.profile(program, frame=3, **COUNTS)) == {
        (): (1, 40, 20 * 320),
        ("size 8",): (1, 20, 20 * 64),
        ("size 16",): (1, 20, 20 * 256),
    }


def test_an_extension_that_holds_the_gil_for_its_own_thread_is_reported(script):
    program = script("""
        import ctypes as ct
        libc, thread = ct.PyDLL(None), ct.c_ulong()  # a PyDLL keeps the GIL
        draw()
        sys.setswitchinterval(1000)  # or Python may hand it over between the next two calls
        libc.pthread_create(ct.byref(thread), None, ct.CDLL("libEGL.so.1").eglReleaseThread, None)
        libc.pthread_join(thread, None)
    """)
    started = time.monotonic()
    run = cli("profile", program)
    assert (run.returncode, "[gil-deadlock]" in run.stderr) == (3, True), run.stderr
    assert time.monotonic() - started < 60  # and not the 300 s of --timeout


def test_holding_the_gil_alone_is_no_deadlock(script):
    program = script("import ctypes as ct; draw(); ct.PyDLL(None).sleep(5); gl.glFinish()")
    assert rows(rangeprof.profile(program, **COUNTS))[()] == (1, 1, 4096)
