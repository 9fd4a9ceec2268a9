"""Replays give the original's pixels, pass after pass, and the program computes what it would."""

import json
import re

import numpy as np
import pytest
from conftest import DEMOS, PROGRAMS, cli, python, software_only
from PIL import Image

import rangeprof
from rangeprof.gl import rpcap

SCENES = {
    scene: PROGRAMS / f"{file}.py"
    for file in ("features", "legacy", "es")
    for scene in re.findall(r"@scene\(.*\)\ndef (\w+)", (PROGRAMS / f"{file}.py").read_text())
}


def profiled(tmp_path, *words):
    """The result, and what the program printed."""
    run = cli("profile", "--repeat", 2, "-o", tmp_path / "result.json", *words)
    assert run.returncode == 0, run.stderr
    result = json.loads((tmp_path / "result.json").read_text())
    assert result["replay"]["matches_original"]
    assert result["replay"]["outputs_compared"] > 0
    assert result["ranges"][0]["values"]["samples_passed"] > 0
    return result, run.stdout


@pytest.mark.parametrize("scene", SCENES)
def test_feature(scene, tmp_path):
    bare = python(SCENES[scene], scene)
    assert len(set(bare.stdout.split())) > 2, bare.stderr
    for frame in 1, 3:  # with the set-up among the frame's calls, and in the snapshot
        assert profiled(tmp_path, "--frame", frame, SCENES[scene], scene)[1] == bare.stdout


@pytest.mark.parametrize("name", ["mujoco", "zengl", "pyglet"])
def test_library(name, tmp_path):
    pytest.importorskip(name)
    program = PROGRAMS / f"with_{name}.py", "headless"
    assert profiled(tmp_path, *program)[1] == python(*program).stdout


def test_pyglet_in_a_window(display, tmp_path):
    result, _ = profiled(tmp_path, PROGRAMS / "with_pyglet.py")
    assert [row["path"] for row in result["ranges"]] == [[], ["window 200×150"]]


def test_a_vendor_that_is_named_in_the_environment(display, monkeypatch, tmp_path):
    monkeypatch.setenv("__GLX_VENDOR_LIBRARY_NAME", "mesa")  # as laptops with PRIME do
    assert profiled(tmp_path, PROGRAMS / "with_pyglet.py")[0]["frame"]["ended_by"] == "swap"


@pytest.mark.parametrize("mode", ["headless", "window"])
@pytest.mark.parametrize("demo", ["deferred", "particles", "city"])
def test_demo_replays_to_its_own_screenshot(demo, mode, request, monkeypatch, tmp_path):
    if mode == "window":
        request.getfixturevalue("display")
    shot, capture, image = (tmp_path / name for name in ("shot.png", "a.rpcap", "image.png"))
    words = DEMOS / f"{demo}.py", "--size", "320x180", "--frames", 4, "--screenshot", shot
    assert cli("capture", "--frame", 4, "--wait", "-o", capture, *words).returncode == 0
    monkeypatch.delenv("DISPLAY", raising=False)
    run = cli("replay", "--image", image, capture)
    assert (run.returncode, "replay matches the original" in run.stdout) == (0, True), run.stderr
    original, replayed = (np.asarray(Image.open(path).convert("RGB")) for path in (shot, image))
    assert original.std() > 10
    assert np.array_equal(original, replayed)


def test_the_demos_ranges(tmp_path):
    result, _ = profiled(tmp_path, DEMOS / "deferred.py", "--size", "320x180", "--frames", 4)
    names = "shadow gbuffer ssao lighting bloom bloom/downsample bloom/upsample tonemap"
    assert ["/".join(row["path"]) for row in result["ranges"][1:]] == names.split()
    result, _ = profiled(tmp_path, DEMOS / "city.py", "--size", "320x180", "--frames", 4)
    draws = {row["path"][0].split(":")[0]: row["values"]["draws"] for row in result["ranges"][1:]}
    assert draws == {"draw_reflection": 601, "draw_city": 1402, "draw_final_image": 1}


def test_a_replay_that_differs_is_never_shown_as_good(saved, tmp_path):
    capture, altered = rpcap.read(saved), tmp_path / "altered.rpcap"
    capture.calls = [call for call in capture.calls if call[0] != "glDispatchCompute"]
    rpcap.write(capture, altered)
    run = cli("profile", "--repeat", 1, altered)
    assert run.returncode == 3
    assert "UNVERIFIED" in run.stdout
    assert re.search(r"differs from the program's in buffer \d+,", run.stderr)
    assert cli("replay", altered).returncode == 3
    with pytest.warns(RuntimeWarning, match="replay-differs"):
        assert rangeprof.profile(altered, counters="draws").replay["matches_original"] is False


@pytest.mark.parametrize("culprit", [0, 1, 2])
@pytest.mark.parametrize("marked", [True, False])
def test_a_mismatch_names_the_range_where_it_begins(marked, culprit, script, tmp_path):
    program = script(f"""
        targets = [kit.target(size) for size in (8, 16, 32)]
        gl.glEnable(gl.GL_BLEND); gl.glBlendFunc(gl.GL_CONSTANT_COLOR, gl.GL_ONE)
        for frame in range(3):
            for n in range(3):
                push(f"step {{n}}") if {marked} else gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, targets[n])
                gl.glBlendColor(0.1, 0.1, n, 0.1); draw()
                {marked} and gl.glPopDebugGroup()
            context.swap()
    """)
    capture = rpcap.read(path := rangeprof.capture(program, tmp_path / "a.rpcap", frame=2))
    draws = [i for i, call in enumerate(capture.calls) if call[0] == "glDrawArrays"]
    capture.calls = list(capture.calls)
    capture.calls.insert(draws[culprit], ("glBlendColor", 0.0, 0.0, 0.0, 0.0))
    rpcap.write(capture, path)
    name = f"step {culprit}" if marked else f"{8 << culprit}×{8 << culprit} RGBA8"
    assert f"first in the range '{name}'" in cli("replay", path).stderr


@pytest.mark.parametrize("change", [{2: 21}, {3: 600}])
def test_a_draw_past_a_captures_client_array_is_refused(change, tmp_path):
    path = rangeprof.capture(
        [SCENES["client_arrays_and_lists"], "client_arrays_and_lists"], tmp_path / "a.rpcap"
    )
    capture = rpcap.read(path)
    capture.calls = [
        tuple(change.get(i, value) for i, value in enumerate(call))
        if call == ("glDrawArrays", 4, 20, 6)
        else call
        for call in capture.calls
    ]
    rpcap.write(capture, path)
    run = cli("replay", path)
    assert (run.returncode, "glDrawArrays reads past a vertex array" in run.stderr) == (2, True)


def test_a_pass_that_starts_from_other_state_is_noticed(saved, tmp_path):
    capture, altered = rpcap.read(saved), tmp_path / "altered.rpcap"
    capture.refilled = []
    rpcap.write(capture, altered)
    run = cli("profile", "--repeat", 1, "--format", "json", altered)
    assert run.returncode == 4
    assert json.loads(run.stdout)["replay"]["matches_original"] is False


def test_a_call_that_fails_only_in_the_replay_is_a_mismatch(saved, tmp_path):
    capture, altered = rpcap.read(saved), tmp_path / "altered.rpcap"
    capture.calls = [("glDrawArrays", 99, 0, 3), *capture.calls]
    rpcap.write(capture, altered)
    assert "a GL error from glDrawArrays" in cli("replay", altered).stderr


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ("kit.raw('glAccum', gl.GL_LOAD)", "glAccum is not supported"),
        ("kit.raw('glSubpixelPrecisionBiasNV', 0, 0)", "glSubpixelPrecisionBiasNV is"),
        ("gl.glBindVertexArray(orphan)", "glDeleteBuffers deleted buffer"),
    ],
)
def test_what_cannot_be_captured_is_refused_by_name(fault, named, script, tmp_path):
    program = script(f"""
        orphan, doomed = kit.create("VertexArray"), kit.buffer(kit.np.zeros(9))
        gl.glVertexArrayElementBuffer(orphan, doomed); gl.glDeleteBuffers(1, [doomed])
        for frame in 1, 2, 3:
            draw()
            if frame == 2:
                {fault}
                kit.raw("glGetError")
            context.swap()
    """)
    run = cli("profile", "--frame", 2, program)
    assert (run.returncode, run.stdout) == (3, "")
    assert named in run.stderr
    assert cli("profile", "--frame", 1, "--counters", "draws", program).returncode == 0


def test_objects_from_a_sharing_context_and_not_from_a_stranger(script):
    program = script("""
        def solid(value):
            made = kit.texture()
            gl.glClearTexImage(made, 0, gl.GL_RGBA, gl.GL_FLOAT, kit.np.full(4, value, "f4"))
            return made, kit.program(
                "uniform sampler2D s; void main() { if (texture(s, uv).r < %f) discard; colour = vec4(1); }" % (value / 2))
        kit.Context(share=context); image, shader = solid(0.9); gl.glFinish()
        kit.Context(); solid(0.1); solid(0.1); solid(0.1)
        context.use(); gl.glBindTextureUnit(0, image); gl.glUseProgram(shader)
        for _ in range(4):
            draw(); context.swap()
    """)
    assert (
        rangeprof.profile(program, counters="samples_passed")[()].values["samples_passed"] == 4096
    )


@pytest.mark.parametrize("own_query", [False, True])
def test_a_replay_that_paints_nothing_over_the_same_picture_is_noticed(own_query, script, tmp_path):
    program = script(f"""
        query = kit.create("Querie", gl.GL_SAMPLES_PASSED)
        for _ in range(4):
            {own_query} and gl.glBeginQuery(gl.GL_SAMPLES_PASSED, query)
            draw()
            {own_query} and gl.glEndQuery(gl.GL_SAMPLES_PASSED)
            context.swap()
    """)
    capture = rpcap.read(path := rangeprof.capture(program, tmp_path / "a.rpcap"))
    assert cli("replay", path).returncode == 0
    capture.state = [*capture.state, ("glEnable", 0x8C89)]  # GL_RASTERIZER_DISCARD
    rpcap.write(capture, path)
    assert "differs from the program's in the samples passed," in cli("replay", path).stderr


@software_only
def test_overrides_that_the_program_sets_reach_the_replay(script, tmp_path):
    program = script(
        """
        import os
        os.environ["MESA_GLSL_VERSION_OVERRIDE"] = "460"
        import kit
        kit.Context(); kit.target()
        vertex = kit.TRIANGLE.replace("430", "460")
        kit.gl.glUseProgram(kit.program("void main() { colour = uv.xyxy; }", vertex)); kit.draw()
        """,
        bare=True,
    )
    assert cli("replay", rangeprof.capture(program, tmp_path / "a.rpcap")).returncode == 0


def test_the_frame_after_a_resize(display, script, tmp_path):
    program = script(
        """
        import time, glfw, moderngl
        glfw.init()
        glfw.make_context_current(window := glfw.create_window(64, 64, "", None, None))
        context = moderngl.create_context()
        triangle = context.vertex_array(context.program(
            "#version 330\\nvoid main() { gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1); }",
            "#version 330\\nout vec4 c; void main() { c = gl_FragCoord / 99; }"), [])
        for frame in 1, 2, 3, 4:
            if frame == 3:
                glfw.set_window_size(window, 100, 80); time.sleep(0.2); glfw.poll_events()
            context.viewport = 0, 0, *glfw.get_framebuffer_size(window)
            context.clear(); triangle.render(vertices=3)
            print(context.screen.read((9, 9, 1, 1)))
            glfw.swap_buffers(window)
        """,
        bare=True,
    )
    assert profiled(tmp_path, "--frame", 3, program)[1] == python(program).stdout
