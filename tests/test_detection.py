"""Which API a program is profiled as."""

import json
import sys
from importlib import import_module

import pytest
from conftest import PROGRAMS, cli, python

import rangeprof
from rangeprof.session.rerunning.detect import native_reason

pytest.importorskip("pyopencl")


def test_opengl_wins_unless_another_is_picked(script, tmp_path):
    program = script(
        f"""
        import cl_known
        open({str(tmp_path / "runs")!r}, "a").write("x")
        scene = cl_known.Scene()
        scene.twice().wait()
        for _ in range(4):
            with rangeprof.range("both"):
                draw()
                scene.twice().wait()
            rangeprof.frame()
        """
    )
    run = cli("profile", "--counters", "draws", "--format", "json", program)
    assert [row["values"]["draws"] for row in json.loads(run.stdout)["ranges"]] == [1, 1]
    assert "also uses OpenCL; --api opencl" in run.stderr
    picked = rangeprof.profile(program, counters="dispatches", api="OpenCL")
    assert (picked.frame["number"], picked["both", "twice"].values["dispatches"]) == (3, 1)
    assert (tmp_path / "runs").read_text() == "xx"


def test_a_counter_of_another_api_is_refused_by_name():
    run = cli(
        "profile", "--counters", "dispatches,draws,memory_8b", PROGRAMS / "cl_known.py", "gated"
    )
    assert (run.returncode, "├ twice" in run.stdout) == (3, True)
    assert "cannot measure draws: this API has no such counter" in run.stderr


@pytest.mark.parametrize(
    ("ending", "code"), [("raise SystemError", "program-failed"), ("os._exit(0)", "no-frame-end")]
)
def test_a_program_that_breaks_off_gives_no_half_result(script, ending, code):
    program = script(f"import os, cl_known\ncl_known.Scene().twice().wait()\n{ending}", bare=True)
    with pytest.raises(rangeprof.CannotMeasureError) as raised:
        rangeprof.profile(program, counters="dispatches")
    assert raised.value.reason.code == code


def test_a_queue_that_is_given_nothing_is_not_blamed_on_opengl(script):
    run = cli("profile", script("import cl_known\ncl_known.Scene()", bare=True))
    assert (run.returncode, "giving OpenCL a command [no-commands]" in run.stderr) == (3, True)


@pytest.mark.parametrize(
    ("libraries", "said"),
    [
        (["/lib/libc.so.6", "/lib/libvulkan.so.1"], "Vulkan"),
        (["libcuda.so.580.1", "libOpenCL.so.1"], "OpenCL"),
        (["libcudart.so.13"], "CUDA"),
        (["libvulkan.so.1", "/wine/d3d11.dll"], "Direct3D"),
    ],
)
def test_native_programs_are_pointed_to_monitor(libraries, said):
    why = native_reason(libraries)
    assert (said in why.cause, "rangeprof monitor" in why.remedy) == (True, True)
    assert why.code == ("direct3d" if said == "Direct3D" else "native-api")
    assert native_reason(["/lib/libGL.so.1"]) is None


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("pass", "no-commands"),
        (
            "import sys; sys.path.insert(0, sys.path[0] + '/other'); import wgpu.backends.wgpu_native._api",
            "binding-version",
        ),
    ],
)
def test_an_api_that_is_picked_but_cannot_be_followed(script, tmp_path, body, code):
    (other := tmp_path / "other/wgpu/backends/wgpu_native").mkdir(parents=True)
    (other / "_api.py").touch()
    (other.parents[1] / "__init__.py").touch()
    with pytest.raises(rangeprof.CannotMeasureError) as raised:
        rangeprof.profile(script(body, bare=True), counters="dispatches", api="vulkan")
    assert raised.value.reason.code == code


@pytest.mark.parametrize(("api", "binding"), [("vulkan", "wgpu"), ("opencl", "pyopencl")])
def test_a_probe_without_its_binding(api, binding, monkeypatch):
    monkeypatch.setitem(sys.modules, binding, None)
    with pytest.raises(rangeprof.CannotMeasureError) as raised:
        next(import_module(f"rangeprof.{api}.probe").probe())
    assert raised.value.reason.code == "no-binding"


def test_opencl_without_a_driver(monkeypatch, tmp_path):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
    run = cli("doctor", "--api", "opencl")
    assert (run.returncode, "[no-opencl-device]" in run.stderr) == (3, True)


def test_profile_can_start_a_program_before_it_loads_numpy():
    assert (
        python("-c", "import sys, rangeprof.cli.profile; print('numpy' in sys.modules)").stdout
        == "False\n"
    )
