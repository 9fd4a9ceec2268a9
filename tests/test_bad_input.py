"""Bad usage, bad files and faults get a clear error, and nothing is lost."""

import os
import resource

import pytest
from conftest import KNOWN, NO_CACHES, ROOT, cli
from hypothesis import given
from hypothesis import strategies as st

import rangeprof
from rangeprof.gl import rpcap


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["profile"], "give a script"),
        (["profile", "missing.py"], "missing.py does not exist"),
        (["profile", "--frame", "0", KNOWN], "frame must be a whole number from 1"),
        (["profile", "--repeat", "-3", KNOWN], "repeat must be"),
        (["profile", "--timeout", "nan", KNOWN], "timeout must be"),
        (["profile", "--counters", "gpu_time", KNOWN], "did you mean gpu_time_ns"),
        (["profile", "--counters", ",", KNOWN], "no counter was named"),
        (["profile", "-o", "no/folder.json", KNOWN], "no such folder"),
        (["capture", "-o", KNOWN, KNOWN], "would overwrite"),
        (["replay", KNOWN], "is not a rangeprof capture"),
        (["replay", "missing.rpcap"], "missing.rpcap: No such file"),
        (["report", KNOWN], "is not a result"),
        (["counters", "--chip", "GH10"], "did you mean GH100"),
        (["counters", "--api", "opngl"], "did you mean opengl"),
        (["profile", "-o", "a.rpcap", KNOWN], "is a name for a capture"),
        (["counters", "dram_raed"], "did you mean dram_read_bytes"),
        (["profile", "--chip", "AD102", KNOWN], "--chip goes with --plan"),
        (["profile", "--counters", "gpu_idle", KNOWN], "use `rangeprof live`"),
        (["profile", "--api", "cuda", ROOT / "tests/released/format-1.rpcap"], "an OpenGL frame"),
        (["counters", "zzz"], "no counter matches"),
    ],
)
def test_bad_usage(words, message):
    run = cli(*words)
    assert (run.returncode, run.stdout, "Traceback" in run.stderr) == (2, "", False)
    assert message in run.stderr


@given(st.data())
def test_a_cut_or_corrupt_capture(saved, tmp_path_factory, data):
    whole, path = saved.read_bytes(), tmp_path_factory.getbasetemp() / "bad.rpcap"
    at = data.draw(st.integers(0, len(whole) - 1))
    path.write_bytes(
        whole[:at] + data.draw(st.sampled_from([b"", bytes([whole[at] ^ 0x55]) + whole[at + 1 :]]))
    )

    def contents(file):
        resources = rpcap.read(file).resources
        return [rpcap.unpacked(c[-1]) for r in resources for c in r.contents if c[0][0] == "@"]

    with pytest.raises(rangeprof.InputError):
        contents(path)


def test_newer_files(saved, counted, tmp_path):
    whole = saved.read_bytes()
    (tmp_path / "a.rpcap").write_bytes(whole[:8] + b"\x63" + whole[9:])
    counted.save(tmp_path / "a.json")
    (tmp_path / "a.json").write_text(
        (tmp_path / "a.json").read_text().replace('"schema": 1', '"schema": 99')
    )
    for run in cli("replay", tmp_path / "a.rpcap"), cli("report", tmp_path / "a.json"):
        assert (run.returncode, "upgrade rangeprof" in run.stderr) == (2, True)


@pytest.mark.parametrize(
    "call",
    [
        ("system", b"id"),
        ("glDebugMessageCallback", 1, 1),
        ("glUniform4fv", 0, 1000, b"1234"),
        ("glBufferSubData", 0x8892, 0, 8, 0xDEAD),
        ("glDrawArrays", "text", 0, 3),
    ],
)
def test_a_capture_can_make_only_sound_calls(call, saved, tmp_path):
    capture = rpcap.read(saved)
    capture.calls = [call, *capture.calls]
    rpcap.write(capture, tmp_path / "a.rpcap")
    run = cli("replay", tmp_path / "a.rpcap")
    assert (run.returncode, "cannot be replayed" in run.stderr) == (2, True)


def test_a_failed_capture_leaves_the_earlier_file(script, tmp_path):
    (folder := tmp_path / "out").mkdir()
    (output := folder / "a.rpcap").write_text("earlier")
    program = script("draw(); context.swap()")

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert cli("capture", "--frame", 2, "-o", output, program).returncode == 3
    run = cli("capture", "-o", output, program, preexec_fn=small_disk, env=os.environ | NO_CACHES)
    assert (run.returncode, "cannot write the capture" in run.stderr) == (2, True)
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [("a.rpcap", "earlier")]
