import fcntl
import os
import shutil
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import settings

import rangeprof
from rangeprof.nvidia import device

ROOT = Path(__file__).parents[1]
PROGRAMS = ROOT / "tests" / "programs"
DEMOS = ROOT / "demos"
KNOWN = str(PROGRAMS / "known.py")
# For a process under a limit on file size: what it cut short there would break other tests.
NO_CACHES = {"MESA_SHADER_CACHE_DISABLE": "true", "PYTHONDONTWRITEBYTECODE": "1"}
HAS_GPU = device.present()
software_only = pytest.mark.skipif(HAS_GPU, reason="describes a machine without a GPU")

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not HAS_GPU:
        pytest.skip("needs an NVIDIA GPU")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: bool(item.get_closest_marker("alone")))


@pytest.fixture(autouse=True)
def _turn(request, tmp_path_factory):
    """A test marked `alone` waits for those of the other workers. They come last, to wait least."""
    with open(tmp_path_factory.getbasetemp().parent / "turn", "w") as lock:
        alone = request.node.get_closest_marker("alone")
        fcntl.flock(lock, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        yield
        fcntl.flock(lock, fcntl.LOCK_UN)  # a forked child may still have it open


@pytest.fixture(autouse=True, scope="session")
def _environment():
    # Under `nohup` or `&` these are ignored, which the programs that tests signal would inherit.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.MonkeyPatch.context() as patch:
        for name in "DISPLAY", "WAYLAND_DISPLAY":
            patch.delenv(name, raising=False)
        patch.setenv("PYTHONPATH", str(PROGRAMS), prepend=os.pathsep)
        yield


def shortest(profile):
    """Each row's time. A busy machine adds to samples, and never takes away."""
    return profile.samples["gpu_time_ns"].min(axis=1).tolist()


def python(*words, **options):
    command = [sys.executable, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, timeout=240, **options)


def cli(*words, **options):
    return python("-m", "rangeprof", *words, **options)


@pytest.fixture
def script(tmp_path):
    """Saves a program. Unless it is `bare`, it starts with a target bound and `draw()` ready."""

    def save(body, name="program.py", bare=False):
        head = """
        import os, sys, time, kit, rangeprof
        from kit import draw, gl, push
        context = kit.Context(window=True)
        kit.target()
        gl.glUseProgram(kit.program("void main() { colour = uv.xyxy; }"))
        """
        path = tmp_path / name
        path.write_text(textwrap.dedent(head) * (not bare) + textwrap.dedent(body))
        return str(path)

    return save


@pytest.fixture(scope="session")
def _x_server():
    if HAS_GPU or not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb, and Mesa as the only driver")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


@pytest.fixture
def display(_x_server, monkeypatch):
    monkeypatch.setenv("DISPLAY", _x_server)


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """A capture of the scene with known counts."""
    return rangeprof.capture([KNOWN, "counts"], tmp_path_factory.mktemp("saved") / "counts.rpcap")


@pytest.fixture(scope="session")
def counted(saved):
    return rangeprof.profile(saved, repeat=3)
