"""Tables, JSON, CSV and the Python API give the same result."""

import csv
import fcntl
import io
import json
import os
import pty
import struct
import subprocess
import sys
import termios

import numpy as np
import pytest
from conftest import KNOWN, ROOT, cli, python, software_only
from wcwidth import wcswidth

import rangeprof
from rangeprof.gl import rpcap
from rangeprof.report import spreadsheet, table
from rangeprof.report.text import quantity
from rangeprof.session.replaying.replay import Replay

HOSTILE = ["=cmd|' /C calc'!A0", "\x1b[2Jclear\nline", "影 " * 60, "1e5"]


def test_json_has_the_fixed_fields(saved):
    result = json.loads(cli("profile", "--format", "json", "--repeat", 2, saved).stdout)
    assert (result["schema"], result["device"]["api"]) == (1, "opengl")
    assert {"renderer", "software"} <= result["device"].keys()
    assert result["replay"]["matches_original"] is True
    assert result["replay"]["passes"] >= 2
    frame = result["ranges"][0]
    assert (frame["path"], frame["count"], frame["values"]["draws"]) == ([], 1, 5)
    assert frame["values"]["gpu_time_ns"] == np.median(frame["samples"]["gpu_time_ns"])


def test_a_saved_result_is_the_same_profile(counted, tmp_path):
    counted.save(path := tmp_path / "result.json")
    assert rangeprof.load(path) == counted
    assert isinstance(counted.samples["gpu_time_ns"], np.ndarray)
    assert cli("report", path).stdout == table.render(counted)
    assert cli("report", "--format", "json", path).stdout == path.read_text()
    for encoding in "utf-8-sig", "utf-16":  # as Windows shells save it
        path.with_name("copy.json").write_text(path.read_text(), encoding)
        assert rangeprof.load(path.with_name("copy.json")) == counted


def test_the_format_follows_the_files_ending(saved, tmp_path):
    run = cli("profile", "--counters", "draws", "-o", tmp_path / "a.csv", saved)
    assert (run.returncode, run.stdout) == (0, "")
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert rows[2] == {
        "range": "outer/quarter",
        "count": "3",
        "draws": "3",
        "matches_original": "true",
    }


def test_the_programs_output_stays_out_of_the_result(script):
    run = cli("profile", "--format", "json", script("print('noise'); draw(); os.write(1, b'more')"))
    assert json.loads(run.stdout)["ranges"][0]["values"]["draws"] == 1
    assert "noise" in run.stderr


def test_the_table(counted):
    lines = table.render(counted).splitlines()
    assert lines[0].startswith(counted.device.get("gpu") or counted.device["renderer"])
    assert next(line for line in lines if "quarter" in line).startswith("│ └ quarter ×3 ")
    assert "100%" in next(line for line in lines if line.startswith("frame  "))


def test_a_result_from_an_h100_fits_in_two_tables():
    text = table.render(rangeprof.load(ROOT / "tests" / "released" / "deferred-h100.json"))
    assert max(map(len, text.splitlines())) <= 100
    assert text.count("├ lighting") == 2


def test_names_stay_text(script):
    program = script(f"for name in {HOSTILE!r}:\n    with rangeprof.range(name): draw()")
    profile = rangeprof.profile(program, repeat=1)
    assert [row.path[0] for row in profile.ranges[1:]] == HOSTILE
    text = table.render(profile)
    assert "\x1b" not in text
    assert "\\x1b[2Jclear\\nline" in text
    assert "1e5" in text
    assert max(map(wcswidth, text.splitlines())) <= 100
    cells = [row[0] for row in csv.reader(io.StringIO(spreadsheet.render(profile)))]
    assert cells[2] == f"'{HOSTILE[0]}"


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (0, "ns", "0 ns"),
        (999_600, "ns", "1.00 ms"),
        (134_217_728, "bytes", "134 MB"),
        (262_144, "count", "262,144"),
        (16_777_216, "count", "16.8M"),
        (0.01, "percent", "<0.1%"),
    ],
)
def test_quantities(value, unit, text):
    assert quantity(value, unit) == text


def test_progress_shows_on_a_terminal_only(tmp_path):
    capture = rangeprof.capture([KNOWN, "dear", "0"], tmp_path / "a.rpcap")
    at_once = "from rangeprof.cli import console, main; console._BAR_AFTER_S = 0; main()"
    words = "-c", at_once, "profile", "--counters", "gpu_time_ns", "--repeat", "7", str(capture)
    assert python(*words).stderr == ""
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 100, 0, 0))
    subprocess.run([sys.executable, *words], stderr=terminal, stdout=subprocess.DEVNULL)
    os.close(terminal)
    assert b"0/7" in os.read(screen, 1 << 16)


@software_only
class TestGating:
    def test_a_default_counter_is_one_line(self, saved):
        run = cli("profile", "--repeat", 1, saved)
        assert (run.returncode, run.stdout.count("[software-renderer]")) == (0, 1)

    def test_json_gives_each_its_reason_and_remedy(self, counted):
        assert counted.unavailable["dram_read_bytes"].code == "software-renderer"
        assert counted.unavailable["dram_read_bytes"].remedy
        assert "dram_read_bytes" not in counted[()].values

    @pytest.mark.parametrize("name", ["dram_read_bytes", "sm__inst_executed.sum"])
    def test_a_named_counter_is_exit_3_and_the_rest_is_measured(self, name, saved):
        run = cli("profile", "--counters", f"draws,{name}", "--format", "json", saved)
        assert (run.returncode, json.loads(run.stdout)["ranges"][0]["values"]) == (3, {"draws": 5})
        with pytest.raises(rangeprof.CannotMeasureError, match=f"cannot measure {name}"):
            rangeprof.profile(saved, counters=name)

    def test_no_driver(self, saved, monkeypatch):
        monkeypatch.setenv("__EGL_VENDOR_LIBRARY_FILENAMES", "/nonexistent.json")
        run = cli("profile", saved)
        assert (run.returncode, "[no-driver]" in run.stderr) == (3, True)

    def test_choosing_a_device(self, saved):
        assert cli("replay", "--device", "LLVMPIPE", saved).returncode == 0
        run = cli("replay", "--device", "radeon", saved)
        assert (run.returncode, "0: llvmpipe" in run.stderr) == (2, True)

    def test_a_capture_from_a_device_that_is_not_here(self, saved, tmp_path):
        capture, path = rpcap.read(saved), tmp_path / "a.rpcap"
        capture.device = capture.device | {"renderer": "Elsewhere 9000", "software": False}
        rpcap.write(capture, path)
        assert "captured on another device: Elsewhere 9000" in cli("replay", path).stdout
        with pytest.raises(rangeprof.CannotMeasureError, match="original-gpu-absent"):
            Replay(None).open(str(path), "range", None, {})  # as for a program's own frame
