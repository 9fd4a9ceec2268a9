"""apitrace files, made here, give what the programs themselves do."""

import gzip
import io
import json
import shutil
import subprocess
import sys

import pytest
from conftest import PROGRAMS, cli
from hypothesis import given
from hypothesis import strategies as st

import rangeprof
from rangeprof.gl import rpcap
from rangeprof.gl.trace import stream
from rangeprof.gl.trace.events import Parser

pytestmark = pytest.mark.skipif(not shutil.which("apitrace"), reason="needs apitrace")


def traced(path, *command, api="egl"):
    words = ["apitrace", "trace", "--api", api, "-o", path, *command]
    subprocess.run(words, capture_output=True, timeout=120, check=True)
    return path


def pixels_read(capture):
    return [call[-1] for call in rpcap.read(capture).calls if call[0] == "glReadPixels"]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    path = tmp_path_factory.mktemp("trace") / "small.trace"
    return traced(path, sys.executable, PROGRAMS / "features.py", "making_and_deleting")


@pytest.mark.parametrize(
    "scene",
    [
        "features.py uniforms_and_blocks",
        "features.py mapping",
        "features.py queries_and_conditions",
        "features.py client_arrays_and_lists",
        "es.py points_and_depth",
    ],
)
def test_a_trace_draws_what_its_program_drew(scene, tmp_path):
    file, name = scene.split()
    trace = traced(tmp_path / "a.trace", sys.executable, PROGRAMS / file, name)
    choice = {"frame": 4, "frame_end": "readback"}
    original = rangeprof.capture([PROGRAMS / file, name], tmp_path / "a.rpcap", **choice)
    played = rangeprof.capture(trace, tmp_path / "b.rpcap", **choice)
    assert pixels_read(played) == pixels_read(original) != []
    assert cli("replay", played).returncode == 0


def test_a_glx_trace_needs_no_display(display, monkeypatch, tmp_path):
    scene = "glmark2", "-s", "120x90", "-b", "shadow:nframes=9"
    trace = traced(tmp_path / "a.trace", *scene, api="gl")
    monkeypatch.delenv("DISPLAY")
    run = cli("profile", "--frame", 5, "--counters", "draws", "--format", "json", trace)
    result = json.loads(run.stdout)
    assert (run.returncode, result["frame"]["program"]) == (0, "a.trace")
    draws = {row["path"][0].split()[0]: row["values"]["draws"] for row in result["ranges"][1:]}
    assert draws == {"window": 2, "240×180": 1}
    assert result["ranges"][1]["path"] == ["window 120×90"]
    assert "short of frame 99" in cli("profile", "--frame", 99, trace).stderr


def test_threads_keep_their_own_contexts_and_names_their_text(script, tmp_path):
    program = script("""
        import threading
        turn = threading.Barrier(2)
        def other():
            kit.Context(); kit.target(8)
            for _ in range(5):
                turn.wait(); gl.glViewport(0, 0, 1, 1); turn.wait()
        threading.Thread(target=other).start()
        for _ in range(5):
            push("größe"); turn.wait(); turn.wait(); draw(); gl.glPopDebugGroup(); context.swap()
    """)
    trace = traced(tmp_path / "a.trace", sys.executable, program)
    profile = rangeprof.profile(trace, frame=3, counters="samples_passed")
    assert profile["größe"].values == {"samples_passed": 64 * 64}


def test_a_viewport_does_not_size_a_window_that_the_trace_has_the_size_of(script, tmp_path):
    program = script("""
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, 0); gl.glViewport(0, 0, 256, 256)
        for _ in range(4):
            draw(); context.swap()
    """)
    trace = traced(tmp_path / "a.trace", sys.executable, program)
    assert rangeprof.profile(trace, counters="samples_passed")[()].values["samples_passed"] == 4096


def test_a_gzipped_trace(small, tmp_path):
    with small.open("rb") as file:
        (tmp_path / "a.trace").write_bytes(gzip.compress(b"".join(stream.chunks(file))))
    assert rangeprof.profile(tmp_path / "a.trace", counters="draws").replay["matches_original"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-9], "is cut short"),
        (lambda data: b"not a trace" * 9, "is not an apitrace file"),
        (lambda data: b"", "is not an apitrace file"),
        (lambda data: data[:2], "is empty"),
        (lambda data: data[:8] + bytes(99) + data[107:], "is damaged"),
        (lambda data: gzip.compress(b"\x63"), "has version 99"),
        (lambda data: gzip.compress(b"\5\0\0\1\7glClear"), "is cut short"),
    ],
)
def test_a_bad_trace_is_named(damage, message, small, tmp_path):
    (path := tmp_path / "bad.trace").write_bytes(damage(small.read_bytes()))
    run = cli("profile", path)
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (2, "", 1), run.stderr
    assert f"bad.trace {message}" in run.stderr


@given(size=st.integers(1, 9000))
def test_where_chunks_end_changes_nothing(size, small):
    with small.open("rb") as file:
        data = b"".join(stream.chunks(file))
    pieces = io.BytesIO(data)
    assert list(Parser(iter(lambda: pieces.read(size), b""))) == list(Parser(iter([data])))


@given(place=st.floats(0, 1), junk=st.binary(min_size=1, max_size=9))
def test_damage_gives_calls_or_a_trace_error(place, junk, small):
    with small.open("rb") as file:
        data = b"".join(stream.chunks(file))
    at = int(place**0.1 * len(data))  # mostly past the long lists of enums
    try:
        calls = list(Parser(iter([data[:at] + junk + data[at + 1 :]])))
    except stream.TraceError as error:
        assert str(error).startswith(("is ", "has "))
    else:
        assert len(calls) < len(data) / 4
