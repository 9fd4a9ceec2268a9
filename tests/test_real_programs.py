"""Programs that nobody here wrote replay with identical pixels."""

import json
import re
import shutil
import subprocess

import pytest
from conftest import PROGRAMS, cli

GLMARK2_SCENES = (
    "buffer build bump clear conditionals desktop effect2d function ideas jellyfish loop pulsar "
    "refract shading shadow terrain texture"
).split()


def checked(*words):
    if "--" in words and not shutil.which(words[words.index("--") + 1]):
        pytest.skip("the program is not installed")
    run = cli(
        "profile", "--counters", "draws,samples_passed", "--repeat", 1, "--format", "json", *words
    )
    assert run.returncode == 0, run.stderr
    result = json.loads(run.stdout)
    assert result["replay"]["matches_original"]
    assert result["replay"]["outputs_compared"] > 0
    return result


def test_glxgears(display):
    result = checked("--", "sh", "-c", "exec glxgears -samples 4")
    assert [row["path"] for row in result["ranges"]] == [[], ["window 300×300"]]
    assert result["ranges"][0]["values"]["draws"] == 3 * 6  # for each gear, six runs of glBegin


def test_es2gears(display):
    result = checked("--", "es2gears_x11")
    assert (result["device"]["api"], result["ranges"][0]["values"]["samples_passed"] > 9999) == (
        "gles",
        True,
    )


@pytest.mark.parametrize("scene", GLMARK2_SCENES)
@pytest.mark.parametrize("program", ["glmark2", "glmark2-es2"])
def test_glmark2(program, scene, display):
    # After its first frame, pulsar grows from nothing by the wall clock, and may cover no pixel.
    frame = 1 if scene == "pulsar" else 2
    words = program, "-s", "96x64", "-b", f"{scene}:nframes={frame}:duration=99"
    passed = checked("--frame", frame, "--", *words)["ranges"][0]["values"]["samples_passed"]
    known = {"clear": 0, "pulsar": 5 * 12 * 12}  # five quads, each 12 pixels square
    assert passed == known[scene] if scene in known else passed > 0


@pytest.mark.skipif(not shutil.which("glmark2"), reason="needs glmark2")
def test_those_are_all_of_glmark2s_scenes(display):
    listing = subprocess.run(["glmark2", "-l"], capture_output=True, text=True).stdout
    assert re.findall(r"\[Scene\] (\w+)", listing) == GLMARK2_SCENES


@pytest.mark.parametrize("name", ["arcade", "moderngl_window", "immediate_mode"])
def test_python_library(name, display):
    result = checked(PROGRAMS / f"with_{name}.py")
    assert result["ranges"][0]["values"]["samples_passed"] > 999
