"""`rangeprof check` on real replays."""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from xml.etree import ElementTree

import pytest
from conftest import DEMOS, PROGRAMS, ROOT, cli

import rangeprof

COUNTS = {"time": "off"}
# Two passes, of which the first takes so many turns of a loop.
PASSES = """
target(256)
for name, draw in ("dear", drawing(sys.argv[1])), ("other", drawing(30)):
    with rangeprof.range(name):
        draw()
"""


@pytest.fixture
def script(script):
    head = "import sys, rangeprof\nfrom small import drawing, target\n"
    return lambda body: script(head + textwrap.dedent(body), bare=True)


def texts(outcome):
    return "\n".join(cause.text for cause in outcome.causes)


@pytest.mark.alone
def test_a_slower_shader_is_found_by_its_time_and_shown_as_a_diff(script):
    program = script(PASSES)
    run = cli("check", "--time-limit", 60, "--format", "json", f"{program} 30", f"{program} 120")
    assert run.returncode == 1, run.stderr
    _, dear, other = json.loads(run.stdout)["ranges"]
    time = dear["counters"]["gpu_time_ns"]
    assert time["verdict"] == "regressed"
    assert 2 < time["candidate"] / time["baseline"] < 6
    assert 0 < time["corrected_interval"][0] < time["interval"][0] < time["change"]
    assert re.search(r"(?m)^-.*i < 30.*\n\+.*i < 120", dear["causes"][0]["diff"])
    assert other["verdict"] != "regressed"


def test_a_resized_target_is_named_in_a_program_with_no_ranges(script):
    program = script("target(int(sys.argv[1])); drawing()()")
    result = rangeprof.check([program, "32"], [program, "64"], COUNTS)
    (outcome,) = result.ranges[1:]
    assert outcome.findings["samples_passed"].estimate.change == (64**2 - 32**2, 0, 0)
    assert "the target went from 32×32 RGBA8 to 64×64 RGBA8" in texts(outcome)
    assert (result.exit_code, result.pairs, result.image_change) == (1, 0, 1)


def test_a_target_is_named_where_a_range_reaches_it_without_a_binding(script):
    program = script("""
    import kit, numpy
    from kit import gl
    context, size = kit.Context(window=True), int(sys.argv[1])
    kit.target(size)
    cleared = int(gl.glGetIntegerv(gl.GL_DRAW_FRAMEBUFFER_BINDING))
    kit.target()
    gl.glUseProgram(kit.program("void main() { colour = uv.xyxy; }"))
    with rangeprof.range("pass"):
        gl.glClearNamedFramebufferfv(cleared, gl.GL_COLOR, 0, numpy.zeros(4, "f4"))
        for _ in range(size // 8): kit.draw()
    """)
    result = rangeprof.check([program, "8"], [program, "16"], counters="draws")
    assert result.exit_code == 1
    assert "the target went from 8×8 RGBA8 to 16×16 RGBA8" in texts(result.ranges[1])


def test_a_program_that_draws_otherwise_in_each_run_raises_no_alarm(script, tmp_path):
    program = script(f"""
    target(); draw = drawing()
    with open({str(tmp_path / "runs")!r}, "a") as runs:
        runs.write("x")
        for _ in range(runs.tell()): draw()
    """)
    result = rangeprof.check(program, program, counters="draws")
    assert (result.exit_code, [why.code for why in result.doubts]) == (4, ["work-varies"])


def test_a_script_is_captured_at_the_frame_of_the_other_side(script, tmp_path):
    program = script(
        "target(); draw = drawing()\nfor n in range(1, 7): [draw() for _ in range(n)]; rangeprof.frame()"
    )
    capture = rangeprof.capture(program, tmp_path / "a b.rpcap", frame=2)
    rangeprof.profile(capture, counters="draws").save(saved := tmp_path / "result")
    for baseline in str(capture), saved:
        result = rangeprof.check(baseline, program, counters="draws")
        assert (result.exit_code, result[()].findings["draws"].estimate.candidate.value) == (0, 2)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_recipe_in_the_docs_catches_an_added_draw(tmp_path):
    """On a smaller scene, and by its counts."""
    recipe = re.search(r"(?s)run: \|\n(.*?)\n +- if", (ROOT / "docs" / "check.md").read_text())[1]
    for folder in DEMOS, ROOT / "shaders":
        shutil.copytree(folder, tmp_path / "work" / folder.name)
    app, demo = (tmp_path / "work" / "demos" / name for name in ("app.py", "deferred.py"))
    app.write_text(app.read_text().replace("960x540", "64x36").replace("FRAMES = 60", "FRAMES = 3"))
    (tmp_path / "work" / "pyproject.toml").write_text('[tool.rangeprof.budgets]\ntime = "off"')
    steps = f"""set -e; git init -q; git add -A; git -c user.name=a -c user.email=a@a commit -qm a
    git update-ref refs/remotes/origin/main HEAD; sed -i 's/if self.extra_draw/if True/' {demo}
    rangeprof() {{ {sys.executable} -m rangeprof "$@"; }}\n{recipe}"""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}
    run = subprocess.run(
        ["bash", "-c", steps],
        cwd=tmp_path / "work",
        env=environment | {"GITHUB_BASE_REF": "main"},
        capture_output=True,
        text=True,
    )
    assert (run.returncode, "FAILED. Regressed: shadow." in run.stderr) == (1, True), run.stderr
    cases = ElementTree.parse(tmp_path / "work" / "check.xml").iterfind(".//testcase[failure]")
    frame, shadow = cases
    assert (frame.get("name"), shadow.get("name")) == ("frame", "shadow")
    line = demo.read_text().splitlines().index("        if True:") + 2
    assert f"added (3 vertices), at deferred.py:{line} in" in " ".join(shadow[0].text.split())
    assert "The image did not change" in (tmp_path / "work" / "check.md").read_text()


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["{c}", "absent.py --size 3"], "absent.py --size 3 does not exist"),
        (["", "{c}"], "a side is empty"),
        (["{c}", "it's.py"], "neither a file nor a command line"),
        (["--frame", "9", "{c}", "{c}"], ", not 9"),
        (["-o", "{c}", "{c}", "{c}"], "would overwrite the input"),
        (["--budgets", "absent.toml", "{c}", "{c}"], "absent.toml: No such file"),
        (["--time-limit", "nan", "{c}", "{c}"], "time limit must be"),
    ],
)
def test_bad_usage(words, complaint, tmp_path):
    saved = shutil.copy(ROOT / "tests" / "released" / "format-1.rpcap", tmp_path)
    run = cli("check", *(word.format(c=saved) for word in words))
    assert (run.returncode, complaint in run.stderr) == (2, True), run.stderr


@pytest.mark.gpu
def test_instructions_are_compared_on_a_gpu(script):
    program = script(PASSES)
    result = rangeprof.check([program, "100"], [program, "110"], COUNTS)
    assert not result.unavailable
    verdicts = [result[name].findings["instructions"].verdict for name in ("dear", "other")]
    assert verdicts == ["regressed", "within budget"]


def test_programs_of_other_apis_are_run_in_turns():
    pytest.importorskip("pyopencl")
    sides = ([PROGRAMS / "cl_known.py", scene] for scene in ("wider", "frames"))
    result = rangeprof.check(
        *sides, time_limit=0, counters="gpu_time_ns,cs_invocations", budgets={"time": "100000%"}
    )
    assert (result.exit_code, result.pairs >= 4) == (1, True)
    assert result[()].findings["cs_invocations"].verdict == "regressed"
    assert result[()].findings["gpu_time_ns"].estimate.baseline > 0
