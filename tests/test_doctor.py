"""`rangeprof doctor`, on this machine's drivers as they are and as they are made to fail."""

import json
import os

import fakes
import pytest
from conftest import HAS_GPU, cli, python, software_only

from rangeprof.model.apis import APIS
from rangeprof.model.capability import FEATURES
from rangeprof.model.reasons import REASONS

SOFTWARE = {"hardware": ["software-renderer"]}


def doctor(*words, **options):
    run = cli("doctor", "--format", "json", "--timeout", 120, *words, **options)
    assert "Traceback" not in run.stderr
    return run.returncode, json.loads(run.stdout)


def barred(found, api="opengl"):
    features = found["apis"][api]["features"]
    assert all(cell["available"] != bool(cell["reasons"]) for cell in features.values())
    return {n: [w["reason"] for w in c["reasons"]] for n, c in features.items() if c["reasons"]}


def everywhere(*codes):
    return {feature: list(codes) for feature in FEATURES}


def test_the_whole_matrix(tmp_path):
    status, found = doctor(env=os.environ | {"TMPDIR": str(tmp_path), "API_TOKEN": "secret"})
    assert (status, list(found["apis"]), list(tmp_path.iterdir())) == (0, list(APIS), [])
    for api in "opengl", "gles":
        assert barred(found, api) == ({} if HAS_GPU else SOFTWARE)
        assert found["apis"][api]["device"]["api"] == api
    assert barred(found, "direct3d") == everywhere("direct3d")
    for api in "vulkan", "opencl", "cuda":
        assert barred(found, api)["capture"] == ["unsupported-feature"]
    codes = {code for api in APIS for cell in barred(found, api).values() for code in cell}
    assert codes <= REASONS.keys() - {"probe-failed", "timed-out", "failed-self-check"}
    assert [why["reason"] for why in found["warnings"]] == ["no-display"]
    assert found["system"]["packages"]["numpy"]
    assert "secret" not in json.dumps(found)


@software_only
def test_with_a_display_the_context_is_a_windows(display):
    run = cli("doctor", "--api", "GL", env=os.environ | {"MESA_GL_VERSION_OVERRIDE": "4.3"})
    lines = [line.split() for line in run.stdout.splitlines()]
    assert (run.returncode, "no-display" in run.stdout) == (0, False)
    assert ["OpenGL", "yes", "yes", "no", "(1)", "yes", "yes"] in lines
    assert ["1.", "[software-renderer]", "llvmpipe"] in [line[:3] for line in lines]


@software_only
@pytest.mark.parametrize(
    ("variables", "status", "expected"),
    [
        ({"__EGL_VENDOR_LIBRARY_FILENAMES": "/absent.json"}, 3, everywhere("no-driver")),
        ({"MESA_GL_VERSION_OVERRIDE": "2.1"}, 3, everywhere("old-opengl")),
        (
            {"MESA_EXTENSION_OVERRIDE": "-GL_ARB_pipeline_statistics_query"},
            0,
            SOFTWARE | {"statistics": ["missing-extension"]},
        ),
        (
            {"MESA_EXTENSION_OVERRIDE": "-GL_ARB_direct_state_access"},
            3,
            {feature: ["missing-extension"] for feature in ("timers", "statistics", "capture")}
            | {"hardware": ["software-renderer", "missing-extension"]},
        ),
    ],
)
def test_a_driver_that_lacks_something(variables, status, expected):
    exited, found = doctor("--api", "opengl", env=os.environ | variables)
    assert (exited, barred(found)) == (status, expected)


@software_only
@pytest.mark.parametrize(
    ("sound_draws", "feature", "code"),
    [(0, "capture", "replay-differs"), (2, "statistics", "failed-self-check")],
)
def test_a_cell_is_yes_only_if_the_known_answer_comes_out(sound_draws, feature, code):
    skip = f"lambda real, *args, n=iter(range({sound_draws})): [real(*args) for _ in zip('.', n)]"
    env = fakes.environment(f"intercept('glDrawArraysInstanced', {skip})")
    assert barred(doctor("--api", "opengl", env=env)[1])[feature] == [code]


@pytest.mark.parametrize(("action", "code"), [("crash", "probe-failed"), ("hang", "timed-out")])
def test_a_driver_that_crashes_or_hangs(action, code, tmp_path):
    env = fakes.environment(f"intercept('glDrawArraysInstanced', lambda *args: {action}())")
    timeout = "--timeout", 1 if action == "hang" else 120
    status, found = doctor("--api", "opengl", *timeout, env=env | {"TMPDIR": str(tmp_path)})
    assert (status, list(tmp_path.iterdir())) == (3, [])
    assert barred(found) == everywhere(code)


@software_only
def test_a_context_that_misses_the_nvidia_gpu_is_said_first():
    run = cli("doctor", "--api", "opengl", env=fakes.environment("nvidia(admin_only=1)"))
    assert run.stdout.startswith("WARNING [other-gpu] the work runs on llvmpipe")
    assert run.stdout.count("NVIDIA RTX  Ada") == 2
    assert " no (1, 2) " in run.stdout
    assert " 2. [no-permission]" in run.stdout


def test_another_operating_system(saved, counted, tmp_path):
    env = fakes.environment("other_system('Windows')")
    status, found = doctor(env=env)
    assert (status, barred(found)) == (0, everywhere("unsupported-platform"))
    assert barred(found, "direct3d") == everywhere("unsupported-platform", "direct3d")
    counted.save(tmp_path / "a.json")
    assert cli("report", tmp_path / "a.json", env=env).returncode == 0
    assert cli("counters", env=env).returncode == 0
    run = python("-c", f"import rangeprof; rangeprof.profile({str(saved)!r})", env=env)
    assert "[unsupported-platform]" in run.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("api", "status", "message"), [("D3D12", 3, "[direct3d]"), ("vulcan", 2, "did you mean vulkan")]
)
def test_an_api_that_is_not_supported_or_not_known(api, status, message):
    for command in "doctor", "counters", "profile":
        run = cli(command, "--api", api)
        assert (run.returncode, message in run.stderr) == (status, True)
