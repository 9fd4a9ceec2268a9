"""wgpu programs on whichever Vulkan device there is, against known answers."""

import pytest
from conftest import DEMOS, PROGRAMS, cli, python, software_only

import rangeprof

pytest.importorskip("wgpu")
KNOWN, PIXELS = str(PROGRAMS / "vk_known.py"), 64 * 64


def test_passes_by_label_and_group_have_exact_counts(capfd):
    profile = rangeprof.profile([KNOWN, "counts"], counters="gpu_time_ns,statistics")
    assert capfd.readouterr().out == "right\n"
    names = "draws", "vertices", "clipper_in", "cs_invocations"
    assert {"/".join(r.path): tuple(map(r.values.get, names)) for r in profile.ranges} == {
        "": (8, None, 10, 1024),
        "scene": (2, 9, 3, 0),
        "scene/cheap": (1, 3, 1, 0),
        "scene/dear": (1, 6, 2, 0),
        "groups": (2, 9, 3, 0),
        "groups/inner": (1, 6, 2, 0),
        "bundles": (2, 6, 2, 0),
        "indirect": (1, None, 1, 0),
        "render: 64×64 rgba8unorm": (1, 3, 1, 0),
        "sums": (0, 0, 0, 1024),
        "sums/add": (0, 0, 0, 1024),
        "copy buffer to buffer": (0, 0, 0, 0),
        "copy texture to buffer": (0, 0, 0, 0),
    }
    assert profile["groups"].values["vs_invocations"] == 9
    assert profile["indirect"].missing["vertices"].code == "indirect-draw"
    assert 2 * PIXELS <= profile["groups", "inner"].values["fs_invocations"] < 2.2 * PIXELS
    assert (
        profile["scene", "dear"].values["gpu_time_ns"]
        > 3 * profile["bundles"].values["gpu_time_ns"]
    )
    assert (profile.device["api"], profile.replay["runs"]) == ("vulkan", 1)


def test_the_programs_own_queries_keep_their_answers(capfd):
    own = rangeprof.profile([KNOWN, "queries"])["own"]
    assert capfd.readouterr().out == "right\n"
    assert (own.values["gpu_time_ns"] > 0, own.missing["vs_invocations"].code) == (
        True,
        "query-in-use",
    )


def test_the_demo_in_a_window_is_stopped_and_its_compute_passes_are_timed(display):
    profile = rangeprof.profile([DEMOS / "vk_coral.py", "--steps", "1"])
    assert (profile.frame["ended_by"], profile["simulate", "grow"].count) == ("present", 2)
    grow = profile["simulate", "grow"].values
    assert grow["cs_invocations"] == 2 * 512 * 512
    assert grow["gpu_time_ns"] > grow["cs_invocations"]  # no CPU does one in a nanosecond


def test_pygfx_draws_the_same_picture_and_has_a_row_for_each_pass(script, capfd):
    pytest.importorskip("pygfx")
    program = script(
        """
        import pygfx as gfx, zlib
        from rendercanvas.offscreen import RenderCanvas
        canvas, scene, camera = RenderCanvas(size=(64, 48)), gfx.Scene(), gfx.PerspectiveCamera(70)
        renderer = gfx.WgpuRenderer(canvas, ppaa="none")
        scene.add(gfx.Mesh(gfx.box_geometry(), gfx.MeshBasicMaterial(color="red")))
        camera.show_object(scene, view_dir=(1, 1, 1))
        canvas.request_draw(lambda: renderer.render(scene, camera))
        print([zlib.crc32(canvas.draw()) for _ in range(4)])
        """,
        bare=True,
    )
    profile = rangeprof.profile(program)
    assert capfd.readouterr().out == python(program).stdout
    assert (profile.frame["number"], profile.frame["ended_by"]) == (3, "wait")
    assert [row.values["vertices"] for row in profile.ranges[1:] if row.values["draws"]] == [36, 4]


def test_check_catches_a_pass_that_draws_twice_as_much():
    run = cli("check", "--counters", "fs_invocations", f"{KNOWN} frames", f"{KNOWN} doubled")
    assert (run.returncode, "Regressed: shade." in run.stdout) == (1, True), run.stdout


@software_only
def test_wgpu_without_a_vulkan_driver_says_so(script, monkeypatch):
    monkeypatch.setenv("VK_ICD_FILENAMES", "/nowhere")
    monkeypatch.setenv("VK_DRIVER_FILES", "/nowhere")
    program = script(
        "import wgpu\nwgpu.gpu.request_adapter_sync().request_device_sync()", bare=True
    )
    run = cli("profile", program)
    assert (run.returncode, "[not-vulkan]" in run.stderr) == (3, True), run.stderr


@pytest.mark.parametrize(("stages", "threads"), [([1, 2, 3, 50], 56), ([3, 3, 3, 3], 3)])
def test_unequal_stages_between_readbacks_are_one_job(stages, threads, script):
    program = script(
        f"""
        import wgpu
        device = wgpu.gpu.request_adapter_sync().request_device_sync()
        module = device.create_shader_module(code="@compute @workgroup_size(1) fn main() {{}}")
        pipeline = device.create_compute_pipeline(layout="auto", compute={{"module": module}})
        buffer = device.create_buffer(size=16, usage="COPY_SRC")
        for groups in {stages}:
            stage = (encoder := device.create_command_encoder()).begin_compute_pass()
            stage.set_pipeline(pipeline); stage.dispatch_workgroups(groups); stage.end()
            device.queue.submit([encoder.finish()]); device.queue.read_buffer(buffer)
        """,
        bare=True,
    )
    profile = rangeprof.profile(program, counters="cs_invocations")
    assert profile[()].values["cs_invocations"] == threads
