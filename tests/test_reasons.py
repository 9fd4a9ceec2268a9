"""What a program can do to go unmeasured. Each gets its own reason, and no other is blamed."""

import re
from types import SimpleNamespace

import pytest
from conftest import cli

from rangeprof import CannotMeasureError
from rangeprof.gl import identity, rpcap


def blamed(run):
    return set(re.findall(r"\[([a-z]+(?:-[a-z]+)+)\]", run.stdout + run.stderr))


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("sys.exit(7)", "program-failed"),
        ("draw(); context.swap()", "frame-not-reached"),
        ("import ctypes; ctypes.CDLL('libvulkan.so.1')", "other-binding"),
        ("import ctypes; ctypes.CDLL('libOpenCL.so.1')", "other-binding"),
        (
            "draw(); context.swap(); draw(); kit.raw('glArrayElement', 0); context.swap()",
            "unfaithful-frame",
        ),
    ],
)
def test_a_program(body, code, script):
    run = cli("profile", "--frame", 2, script(body))
    assert (run.returncode, blamed(run)) == (3, {code})


def test_a_frame_that_varies_and_one_that_differs_on_another_device(saved, tmp_path):
    capture, path = rpcap.read(saved), tmp_path / "a.rpcap"
    capture.refilled = []  # so each replay starts from what the one before left
    rpcap.write(capture, path)
    run = cli("replay", path)
    assert (run.returncode, blamed(run)) == (4, {"frame-varies"})
    capture.device = capture.device | {"renderer": "Elsewhere 9000", "uuid": None}
    rpcap.write(capture, path)
    run = cli("replay", path)
    assert (run.returncode, blamed(run)) == (0, {"other-device"})


def test_a_context_of_an_api_that_is_not_supported():
    gl = SimpleNamespace(string=lambda name: "OpenGL ES-CM 1.1", extensions=set)
    with pytest.raises(CannotMeasureError, match=r"\[unsupported-api\]"):
        identity.identify(gl)
