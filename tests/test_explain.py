"""Experiments, verdicts and findings, on scenes whose answers are known."""

import csv
import io
import json
from collections import Counter
from contextlib import closing

import fakes
import numpy as np
import pytest
from conftest import HAS_GPU, PROGRAMS, cli
from explained import NAME, SHOWN, wasteful
from markdown_it import MarkdownIt
from PIL import Image

import rangeprof
from rangeprof.gl.explain import glsl, waste
from rangeprof.gl.table import enums as GL
from rangeprof.model import evidence as tried
from rangeprof.model.explanation import Timing
from rangeprof.report import markdown, spreadsheet
from rangeprof.report.causes import judge
from rangeprof.session.replaying.worker import Worker

CAUSES = {
    "filtering": "texturing",
    "blending": "blending",
    "vertices": "geometry",
    "amplified": "geometry",
    "small_draws": "draw submission",
    "shading": "pixel shading",
    "branching": "pixel shading",
    "copying": "memory bandwidth",
}
ON_A_GPU = {
    "shaded_layers": "pixel shading",
    "scattered": "texturing",
    "specks": "geometry",
    "blending_bytes": "blending",
    "writing": "colour output",
    "streaming": "memory bandwidth",
    "computing": "compute shading",
}


@pytest.mark.alone
def test_each_scene_is_bound_by_what_it_was_built_for():
    wanted = CAUSES | (ON_A_GPU if HAS_GPU else {"computing": "unclear"})
    words = [PROGRAMS / "bound.py", "16" if HAS_GPU else "1", *wanted]
    profile = rangeprof.profile(words, frame=2, repeat=3, explain=True)
    verdicts = {name: profile.explanation.verdicts()[name,] for name in wanted}
    assert {name: verdict.cause for name, verdict in verdicts.items()} == wanted, verdicts
    for name, verdict in verdicts.items():
        time = profile[name].values["gpu_time_ns"]
        assert verdict.cause == "unclear" or time / 2 < verdict.saves_at_most_ns <= time + 1


@pytest.mark.alone
def test_a_change_reaches_no_other_range(script, tmp_path):
    """One is dear only on what the other drew in the frame before, which experiments spoil."""
    program = script("""
        mask, other, texture = kit.target(), kit.target(), kit.texture()
        gl.glNamedFramebufferTexture(mask, gl.GL_COLOR_ATTACHMENT0, texture, 0)
        paint = kit.program("void main() { colour = vec4(1); }")
        use = kit.program('''uniform sampler2D mask; void main() {
            vec2 z = uv; int turns = int(floor(texture(mask, uv).r) * 2000);
            for (int i = 0; i < turns; ++i) z = sin(z.yx * 3.1 + z);
            colour = z.xyxy; }''')
        for _ in range(3):
            for title, framebuffer, program, read in ("use", other, use, texture), ("mask", mask, paint, 0):
                with rangeprof.range(title):
                    gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer); gl.glClear(gl.GL_COLOR_BUFFER_BIT)
                    gl.glBindTextureUnit(0, read); gl.glUseProgram(program); draw()
            rangeprof.frame()
    """)
    capture, ask = (
        rangeprof.capture(program, tmp_path / "a.rpcap", frame=3),
        "rangeprof.session.replaying.explain:ask",
    )
    with closing(Worker(60)) as worker:
        worker.call("open", str(capture), "range", None, None)
        worker.call(ask, "look")
        mask, use = (worker.call(ask, "examine", (name,))[0] for name in ("mask", "use"))
        worker.call("stand_ins:without_draws", 2)
        assert all(found == wanted for found, wanted in worker.call("finish").values())
    assert use[tried.UNCHANGED].time_ns > 4 * max(use[tried.TRIVIAL], *mask.values()).time_ns


@pytest.mark.parametrize("by", ["range", "shader"])
def test_stand_ins_draw_the_same_picture(by, tmp_path):
    """Doubled fetches change no result, so any difference is a uniform or state that was lost."""
    capture = rangeprof.capture(PROGRAMS / "wasteful.py", tmp_path / "a.rpcap", frame=2)
    with closing(Worker(60)) as worker:
        worker.call("open", str(capture), by, None, None)
        own, *others = worker.call("stand_ins:pictures")
    assert len(others) >= 1
    assert all(picture == own for picture in others)


def found(kind):
    return {f.path[-1]: f for f in wasteful().explanation.findings if f.kind == kind}


def detail(*path):
    return next(each for each in wasteful().explanation.ranges if each.path == path)


def pixels(index):
    return np.asarray(Image.open(io.BytesIO(wasteful().explanation.pictures[index])).convert("RGB"))


def test_overdraw_is_counted_exactly():
    back, front = (detail("layers", name).overdraw for name in ("back to front", "front to back"))
    assert (back.mean, back.most, back.covered, front.mean) == (5, 5, 1, 1)
    assert list(found("overdraw")) == ["back to front"]
    assert (detail("depth only").overdraw.mean, detail("depth only").overdraw.covered) == (1, 0.5)
    half = detail(NAME).overdraw
    assert half.covered == 0.5
    assert (pixels(half.picture)[:, :32] != pixels(half.picture)[:, 32:]).any(axis=2).all()


def test_the_findings_that_need_no_experiment():
    assert list(found("small triangles")) == ["specks"]
    assert "10,000 triangles in 1 draw" in found("small triangles")["specks"].sentence
    assert list(found("no samples")) == ["front to back"]
    unseen = found("no samples")["front to back"].sentence
    assert "of its 4 draws, 2 failed the depth or stencil test and 1 covered no pixel" in unseen
    assert "12 glDepthFunc" in found("redundant state")[NAME].sentence
    assert "glCullFace" not in found("redundant state")[NAME].sentence
    assert list(found("stall")) == ["read now"]
    assert found("stall")["read now"].site.startswith("kit.py:")


def test_targets_and_resources_are_shown_as_they_stood():
    explanation = wasteful().explanation
    shots = {shot.event: shot.images for shot in explanation.shots}
    cleared, covered = (shots[detail(name).spans[0][1] - 1] for name in ("clear", "layers"))
    assert (pixels(cleared[0].picture) == (0, 0, 255)).all()
    assert (pixels(covered[0].picture) == (255, 128, 0)).all()
    assert [(image.size, image.format) for image in covered] == [
        ((64, 64), "RGBA8"),
        ((64, 64), "DEPTH24_STENCIL8"),
    ]
    texture, buffer = (explanation.resources[index] for index in detail("layers").resources)
    assert (texture.name, texture.size, texture.bytes) == (NAME, (16, 16), 1024)
    assert (pixels(texture.picture) == (255, 128, 0)).all()
    assert (buffer.format, buffer.bytes) == ("vertices: 2 float", 24)
    assert buffer.shown.split() == ["-1", "-1", "3", "-1", "-1", "3"]


@pytest.mark.parametrize(
    ("calls", "steps"),
    [
        ("Enable 1, Enable 2, Enable 1, Disable 1, Enable 1", [2]),
        ("Enable 1, PopAttrib, Enable 1, CallList 1, Enable 1, Disablei 1 0, Enable 1", []),
        (
            "UseProgram 1, Uniform1i 0 7, UseProgram 2, Uniform1i 0 7, UseProgram 1, Uniform1i 0 7",
            [5],
        ),
        ("Uniform1i 0 7, ProgramUniform1i 1 0 8, Uniform1i 0 7", []),
        (
            "ActiveTexture 0, BindTexture 1 5, ActiveTexture 1, BindTexture 1 5, BindTexture 1 5",
            [4],
        ),
        ("BindTexture 1 5, DeleteTextures 1 5, BindTexture 1 5", []),
        ("BlendFunc 1 1, BlendFuncSeparate 1 0 1 0, BlendFunc 1 1", []),
        ("BindBuffer E 3, BindVertexArray 2, BindBuffer E 3, BindBuffer E 3", [3]),
    ],
)
def test_only_state_that_is_surely_set_already_is_redundant(calls, steps):
    words = (
        call.replace(" E ", f" {GL.ELEMENT_ARRAY_BUFFER} ").split() for call in calls.split(",")
    )
    assert list(waste.redundant([(f"gl{name}", *map(int, args)) for name, *args in words])) == steps


def test_only_real_fetches_are_doubled():
    kept = "void main() { textureSize(a, 0); myTexture(a, p); "
    assert glsl.doubled(f"{kept}/* texture(a, p) */}}") == f"{kept} }}"
    assert " + uint(" in glsl.doubled("uniform usampler2D ids; texture(ids, p)")
    nested = glsl.doubled("texture(a, f(p, texelFetch(b, q, 0).x))")
    assert (nested.count("texture("), nested.count("^ 64")) == (2, 1)
    assert nested.count("(") == nested.count(")")


def verdict(noise=0, counters=None, **kept):
    work = tried.Workload(
        1e6, 4e6, counters or {}, 1, Counter(draw=20), Counter(), 100, 100, 1e6, 0, "p"
    )
    shares = {"UNCHANGED": 1, "SCISSOR": 0.02, "NO_DRAWS": 0} | kept
    return judge(work, {getattr(tried, n): Timing(v * 1e6, noise * 1e6) for n, v in shares.items()})


def test_a_verdict_gives_its_evidence_and_its_bound():
    assert verdict(TRIVIAL=0.1, counters={"sm_util_pct": 87}).sentence == (
        "Bound by pixel shading: a trivial fragment shader saves 90% of its time, with the busiest "
        "shader core at 87% of its peak; a fix could save at most 980 µs, 24% of the frame."
    )


@pytest.mark.parametrize(
    ("evidence", "cause"),
    [
        ({"TRIVIAL": 0.1, "noise": 0.5}, "unclear"),
        ({"SCISSOR": 0.5, "TRIVIAL": 0.5, "FEW": 0.02}, "unclear"),
        ({}, "unclear"),
        (
            {"TRIVIAL": 0.1, "TINY": 0.2, "DOUBLED": 1.9, "counters": {"dram_util_pct": 85}},
            "memory bandwidth",
        ),
        ({"TRIVIAL": 1, "UNWRITTEN": 0.1}, "memory bandwidth"),
        ({"TRIVIAL": 1, "UNWRITTEN": 0.1, "counters": {"dram_util_pct": None}}, "colour output"),
        ({"TRIVIAL": 0.1, "OPAQUE": 0.1}, "pixel shading"),  # opaque layers can be skipped whole
    ],
)
def test_evidence_that_could_mislead(evidence, cause):
    assert verdict(**evidence).cause == cause


def test_a_result_keeps_its_explanation_and_a_damaged_one_is_refused(tmp_path):
    path = tmp_path / "a.json"
    wasteful().save(path)
    assert rangeprof.load(path) == wasteful()
    shown = cli("report", path).stdout
    assert "Why each range is slow" in shown
    assert SHOWN[-16:] in shown
    assert not {"\x1b", "\u202e"} & set(shown)
    for key, value in ("pictures", []), ("findings", [{"kind": 1}]):
        document = json.loads(path.read_text())
        document["explanation"][key] = value
        (tmp_path / "b.json").write_text(json.dumps(document))
        with pytest.raises(rangeprof.InputError, match="is not a result"):
            rangeprof.load(tmp_path / "b.json")


def test_names_stay_text_in_markdown_and_a_spreadsheet():
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    lines = [t.children for t in parser.parse(markdown.render(wasteful())) if t.type == "inline"]
    kinds = {token.type for line in lines for token in line}
    assert kinds <= {"text", "strong_open", "strong_close", "hardbreak"}
    assert SHOWN in ["".join(token.content for token in line) for line in lines]
    rows = {
        row["range"]: row for row in csv.DictReader(io.StringIO(spreadsheet.render(wasteful())))
    }
    assert rows[f"'{SHOWN}"]["cause"] == wasteful().explanation.verdicts()[NAME,].cause


@pytest.mark.parametrize(
    "text", ["@octocat", "#12", ":smile:", "www.example.org", "https://example.org"]
)
def test_markdown_makes_no_mention_or_link(text):
    shown = MarkdownIt().renderInline(markdown.escaped(text))
    assert text not in shown
    assert shown.replace("\u2060", "") == text


def test_a_data_frame_has_whole_counts_and_missing_values():
    frame = wasteful().to_dataframe()
    assert frame.loc["layers/back to front", "draws"] == 5
    assert (frame["draws"].dtype, frame.loc["frame", "path"]) == ("Int64", ())
    savings = {path: v.saves_at_most_ns for path, v in wasteful().explanation.verdicts().items()}
    assert list(frame["saves_at_most_ns"].isna()) == [savings.get(p) is None for p in frame["path"]]


def test_other_apis_are_refused_with_the_reason():
    run = cli("profile", "--explain", "--api", "vulkan", PROGRAMS / "wasteful.py")
    assert (run.returncode, "[cannot-explain]" in run.stderr) == (3, True), run.stderr


def test_a_crash_in_an_experiment_costs_only_the_verdicts(script):
    crash = """if "serve" in " ".join(sys.orig_argv):
    from rangeprof.gl.explain.inquiry import Inquiry
    Inquiry.examine = lambda *_: os.abort()"""
    words = (
        "profile",
        "--explain",
        "--repeat",
        1,
        "--format",
        "json",
        script("draw(); gl.glFinish()"),
    )
    run = cli(*words, env=fakes.environment(f"import sys\n{crash}"))
    result = json.loads(run.stdout)
    assert (run.returncode, result["ranges"][0]["values"]["draws"]) == (0, 1)
    assert "The experiments were cut short" in " ".join(result["notes"])
    assert result["explanation"]["shots"]
