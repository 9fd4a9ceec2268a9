"""The layers, the installed package, and files that releases have written."""

import ast
import os
import re
import subprocess
import sys
import sysconfig

import pytest
from conftest import DEMOS, ROOT, cli, python

import rangeprof
from rangeprof.model.counters import PORTABLE, PRESETS
from rangeprof.model.reasons import REASONS

PACKAGE = ROOT / "rangeprof"
RELEASED = ROOT / "tests" / "released"
STACK = (
    "model",
    "engine",
    "nvidia",
    "gl vulkan opencl cuda",
    "regression",
    "report",
    "session",
    "",
    "cli plugin",
)
LAYERS = {name: height for height, names in enumerate(STACK) for name in names.split(" ")}


def test_imports_point_down():
    checked = 0
    for path in PACKAGE.glob("*/**/*.py"):
        folders = path.relative_to(PACKAGE).parts[:-1]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level > len(folders):
                layer = (node.module or "").partition(".")[0]
                assert LAYERS[layer] < LAYERS[folders[0]] or layer == folders[0], path
                checked += 1
    assert checked > 50


def test_importing_loads_no_driver_and_no_heavy_library():
    code = "import sys; before = set(sys.modules); import rangeprof\n"
    code += "with rangeprof.range('idle'): rangeprof.frame()\nprint(*set(sys.modules) - before)"
    loaded = python("-c", code).stdout.split()
    assert {name.partition(".")[0] for name in loaded} - {"__future__"} == {"rangeprof"}


def test_the_recorder_brings_no_numpy_into_the_program(script, tmp_path):
    program = script("import sys; print('numpy' in sys.modules)", bare=True)
    assert cli("capture", "-o", tmp_path / "a.rpcap", program).stdout == "False\n"


def test_the_docs_list_every_reason_counter_and_preset():
    docs = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    assert [
        code for code in REASONS if f"`{code}`" not in (ROOT / "docs/reasons.md").read_text()
    ] == []
    assert [name for name in (*REASONS, *PORTABLE, *PRESETS) if f"`{name}`" not in docs] == []


def test_every_reason_in_the_source_is_defined():
    source = "".join(path.read_text() for path in PACKAGE.rglob("*.py"))
    used = set(re.findall(r'\b(?:reason|cannot)\(\s*"([a-z-]+)"', source))
    assert len(used) > 20
    assert used <= REASONS.keys()


def test_no_code_stands_for_two_reasons():
    source = "".join(path.read_text() for path in PACKAGE.glob("model/reasons/*.py"))
    assert sorted(re.findall(r'(?m)^    "([a-z0-9-]+)": \(', source)) == sorted(REASONS)


@pytest.mark.filterwarnings("ignore:on this other device")
def test_released_files_still_open():
    profile = rangeprof.profile(RELEASED / "format-1.rpcap", counters="draws,samples_passed")
    assert profile["outer", "quarter"].values == {"draws": 3, "samples_passed": 3 * 64 * 64}
    assert profile.replay["matches_original"] or profile.replay["captured_on"]
    profile = rangeprof.profile(RELEASED / "format-2.rpcap", counters="draws,samples_passed")
    assert profile["both"].values == {"draws": 2, "samples_passed": 200 + 800}
    assert profile.replay["matches_original"] or profile.replay["captured_on"]
    result = rangeprof.load(RELEASED / "deferred-h100.json")
    assert result["lighting"].values["shader_threads"] == 960 * 540 + 3


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_install_runs_the_main_job_outside_the_checkout(way, tmp_path):
    pytest.importorskip("hatchling")
    if way == "wheel":
        built = python("-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", ROOT)
        assert built.returncode == 0, built.stderr
        (source,) = (tmp_path / "dist").glob("*.whl")
    elif (ROOT / ".git").exists():
        source = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("needs a git checkout")
    # A new environment that borrows this one's libraries, but not its link to the checkout.
    python("-m", "venv", "--without-pip", tmp_path / "venv")
    site = tmp_path / "venv" / os.path.relpath(sysconfig.get_path("purelib"), sys.prefix)
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    interpreter = tmp_path / "venv" / "bin" / "python"
    install = "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--ignore-installed"
    subprocess.run([interpreter, *install, source], check=True, capture_output=True, cwd=tmp_path)
    assert (site / "rangeprof" / "shaders" / "filler.comp").is_file()
    demo = DEMOS / "deferred.py", "--size", "160x90", "--frames", "3"
    command = [interpreter.with_name("rangeprof"), "profile", "--repeat", "1", *demo]
    run = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert (run.returncode, "├ lighting" in run.stdout) == (0, True), run.stderr
