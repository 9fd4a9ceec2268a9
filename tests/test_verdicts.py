"""Statistics, verdicts and their reports, on figures whose truth is known."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import ROOT

import rangeprof
from rangeprof.model.counters import PORTABLE, TIME
from rangeprof.model.ingredients import Draw, Ingredients, Shading
from rangeprof.model.profile import Profile, Range
from rangeprof.regression import budgets, causes, statistics
from rangeprof.regression.evidence import Evidence
from rangeprof.regression.matching import match
from rangeprof.regression.verdicts import Cause, judge
from rangeprof.report.check import document, junit, markdown, table

H100 = ROOT / "tests" / "released" / "deferred-h100.json"
FIVE = budgets.Budget("5%", share=0.05)


@pytest.mark.parametrize(
    ("tail", "freedom", "tabled"),
    [
        (0.025, 1, 12.706),
        (0.025, 2, 4.303),
        (0.025, 7, 2.365),
        (0.0005, 4, 8.610),
        (0.005, 30, 2.750),
    ],
)
def test_student(tail, freedom, tabled):
    assert statistics.student(tail, freedom) == pytest.approx(tabled, abs=0.001)


def settle(random, change, noise, budget=FIVE, ranges=1, outliers=0.0):
    """Look after each pair, as a check does, until the verdict is clear."""
    moved = random.normal(change, noise, 20)
    moved += 20 * (random.random(20) < outliers) * random.choice([-1, 1], 20)
    for count in range(4, 21):
        pairs = np.column_stack([np.full(count, 100.0), moved[:count]])
        if (finding := judge(statistics.paired(pairs, ranges), budget)).settled:
            break
    return finding.verdict


def test_looking_again_and_again_at_many_ranges_raises_no_false_alarms():
    random, none = np.random.default_rng(1), budgets.Budget("0%", share=0)
    checks = [{settle(random, 0, 2, none, 10) for _ in range(10)} for _ in range(100)]
    assert sum("regressed" in verdicts for verdicts in checks) <= 1


@pytest.mark.parametrize(
    ("change", "noise", "outliers", "verdict"),
    [
        (10, 2, 0, "regressed"),
        (10, 1.5, 0.07, "regressed"),
        (0, 2, 0.07, "within budget"),
        (3, 0.5, 0, "within budget"),
        (-15, 2, 0, "improved"),
    ],
)
def test_nineteen_verdicts_in_twenty_are_right(change, noise, outliers, verdict):
    random = np.random.default_rng(2)
    found = [settle(random, change, noise, ranges=9, outliers=outliers) for _ in range(200)]
    assert found.count(verdict) >= 190


def test_negligible_growth_and_doubt_hold_nothing_up():
    def verdict(change, margin):
        found = statistics.Estimate(100, *[statistics.Interval(change, margin, margin)] * 2)
        return judge(found, FIVE, negligible=8).verdict

    assert [verdict(7, 0), verdict(0, 15)] == ["within budget"] * 2
    assert [verdict(9, 0), verdict(9, 2), verdict(0, 17)] == ["regressed", *["inconclusive"] * 2]


def test_noise_does_not_pass():
    pairs = np.array([[100, change] for change in (-30, 30) * 5], float)
    assert judge(statistics.paired(pairs, 1), FIVE).verdict == "inconclusive"
    assert judge(statistics.paired(pairs[:3] * [1, 0], 1), FIVE).verdict == "inconclusive"
    assert judge(statistics.paired(pairs * np.nan, 1), FIVE).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("written", "baseline", "candidate", "verdict"),
    [
        ("0%", [0], [1], "regressed"),
        ("0%", [7], [6], "improved"),
        ("10%", [10], [11], "within budget"),
        ("29%", [100], [129], "within budget"),
        ("10%", [10], [12], "regressed"),
        (["10%", "+2"], [10], [12], "within budget"),
        (["+5", 11], [10], [12], "regressed"),
        (12, [1], [12], "within budget"),
        ("0%", [10, 12], [12, 13], "inconclusive"),
    ],
)
def test_counts(written, baseline, candidate, verdict):
    (rule,) = budgets.rules({"draws": written})
    assert judge(statistics.counted(baseline, candidate), rule.budget).verdict == verdict


def made(draws, kind="marked", api="opengl"):
    """A Profile with so many draws in each of some ranges."""
    ranges = [Range((), 1, "frame"), *(Range((name,), 1, kind) for name in draws)]
    samples = np.ma.array([[sum(draws.values())], *([n] for n in draws.values())], dtype=float)
    counters = {"draws": PORTABLE["draws"]}
    return Profile({"api": api}, {}, {}, ranges, counters, {"draws": samples}, {}, [])


@pytest.mark.parametrize(
    ("api", "message"),
    [(None, "monitor` has no ranges"), ("vulkan", "uses opengl and the candidate vulkan")],
)
def test_results_of_different_kinds_are_not_compared(api, message):
    with pytest.raises(rangeprof.InputError, match=message):
        rangeprof.check(made({"shadow": 1}), made({"shadow": 1}, api=api))


def test_only_ranges_in_doubt_are_timed_again():
    side = made({"steady": 1, "noisy": 1})
    evidence = Evidence([side, side], budgets.load({}), paired=True)
    for swing in (-3e5, 3e5) * 2:
        timed = evidence.in_doubt()
        assert timed == evidence.matches
        times = np.array([[1e8, 1e8], [1e6, 1e6], [1e6, 1e6 + swing]])
        evidence.add_pair(dict(zip(timed, times[:, :, None], strict=True)))
    assert evidence.in_doubt() == [(2, 2)]
    result = evidence.comparison({})
    assert (result.exit_code, [why.code for why in result.doubts]) == (4, ["too-noisy"])


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("512×512 DEPTH24,1024×1024 DEPTH24", "1024×1024 DEPTH24,1024×1024 DEPTH24 #2", [1, 2]),
        ("8×8 R8,4×4 R8", "4×4 R8,8×8 R8", [2, 1]),
        ("dispatch program 3 (a.py:9)", "dispatch program 4 (b.py:12)", [1]),
        ("sun: 8×8 R8,sky: 8×8 R8", "fog: 8×8 R8,sky: 8×8 R16F", [None, 2, 1]),
    ],
)
def test_inferred_ranges_outlast_edits(before, after, expected):
    sides = (made(dict.fromkeys(names.split(","), 1), "inferred") for names in (before, after))
    assert [rows.baseline for rows in match(*(side.ranges for side in sides))][1:] == expected


def test_new_and_gone_ranges_count_in_their_parent():
    renamed = rangeprof.check(made({"a": 2}), made({"b": 2}))
    assert [each.verdict for each in renamed.ranges] == ["within budget", "new", "gone"]
    assert "PASSED, on counts alone. New: b. Gone: a." in table.render(renamed)
    assert rangeprof.check(made({"a": 2}), made({"a": 2, "b": 1}))[()].verdict == "regressed"
    limited = rangeprof.check(made({"a": 2}), made({"b": 2}), {"b": {"draws": 1}})
    assert "draws is 2, over its limit of 1" in table.render(limited)


def edited(scale=1.0, **device):
    result = rangeprof.load(H100)
    result.samples[TIME][4] *= scale  # lighting
    result.device |= device
    return result


def test_saved_times_allow_for_drift():
    def verdict(baseline, candidate):
        return rangeprof.check(baseline, candidate, {"time": "off", "lighting": {"time": "5%"}})[
            "lighting"
        ].verdict

    assert [verdict(H100, edited(s)) for s in (1, 1.03, 1.1)] == [
        *["within budget"] * 2,
        "regressed",
    ]
    assert verdict(H100, edited(1.3, clocks={"sm_mhz": 1400})) == "inconclusive"
    quiet, busy = ({"software": True, "cpu": {"waiting": share}} for share in (0.1, 2))
    assert verdict(edited(**quiet), edited(2, **quiet)) == "regressed"
    assert verdict(edited(**quiet), edited(2, **busy)) == "inconclusive"


@pytest.mark.parametrize("other", [{"renderer": "RTX"}, {"driver": "600.1"}, {"uuid": "f00"}])
def test_saved_times_from_elsewhere_are_not_compared(other):
    result = rangeprof.check(H100, edited(2, **other))
    assert (result.exit_code, result.unavailable[TIME].code) == (0, "other-machine")
    assert ("draws" in result.counters, "instructions" in result.counters) == (
        True,
        "uuid" in other,
    )
    assert rangeprof.check(H100, edited(2, **other), {"time": "5%"}).exit_code == 3


def test_a_check_that_compared_nothing_does_not_pass():
    sides = [edited(), edited(renderer="RTX")]
    for side in sides:
        side.counters = {TIME: side.counters[TIME]}
    result = rangeprof.check(*sides)
    assert (result.exit_code, [why.code for why in result.doubts]) == (4, ["nothing-compared"])
    assert ElementTree.fromstring(junit.render(result))[0].get("errors") == "1"


def test_each_thing_that_saved_results_cannot_show_has_its_reason():
    live, slow = edited(), edited(1.3, clocks={"sm_mhz": 1400})
    live.replay["live"] = True
    assert rangeprof.check(H100, live).unavailable[TIME].code == "other-method"
    assert [why.code for why in rangeprof.check(H100, slow).doubts] == ["may-be-drift"]
    lacking = rangeprof.check(H100, H100, {"l1_bytes": "5%"})
    assert (lacking.exit_code, lacking.unavailable["l1_bytes"].code) == (3, "not-in-result")


def test_a_named_counter_that_rises_out_of_the_noise_does_not_pass():
    reading = edited()
    reading.samples["dram_read_bytes"][4] = 1e8
    del reading["lighting"].missing["dram_read_bytes"]
    found = rangeprof.check(H100, reading, {"dram_read_bytes": "5%"})
    assert (found["lighting"].verdict, found["ssao"].verdict) == ("inconclusive", "within budget")


def test_an_unfaithful_replay_does_not_pass():
    side = edited()
    side.replay |= {"matches_original": False, "repeatable": True}
    assert rangeprof.check(H100, side).exit_code == 4


def test_causes_see_through_moved_lines_and_reordered_programs():
    sky, sea = (
        Shading(name, {"fragment": f"{name}\nend"}, {"taps": 4.0}) for name in ("sky", "sea")
    )
    draw = Draw("glDrawArrays", "3 vertices", "paint", "a.py:10")
    before = Ingredients([draw], [sky, sea], ["8×8 R8"])
    moved = Ingredients([draw._replace(place="a.py:20")], [sea, sky], ["8×8 R8"])
    assert causes.between(before, moved) == []
    waves = Shading("program 7", {"fragment": "waves\nend"}, {"taps": 9.0})
    after = Ingredients([draw, draw._replace(place="a.py:11")], [waves, sky], ["8×8 R32F"])
    assert causes.between(before, after) == [
        Cause("draws", "1 glDrawArrays added (3 vertices), at a.py:11 in paint"),
        Cause("target", "the target went from 8×8 R8 to 8×8 R32F"),
        Cause(
            "shader",
            "the fragment shader of program 7 changed",
            "@@ -1,2 +1,2 @@\n-sea\n+waves\n end",
        ),
        Cause("uniform", "uniform taps went from 4 to 9"),
    ]


def test_names_and_sources_stay_text_in_every_format():
    name = "<img src=x> | @all \x1b[2J\uffff"
    result = rangeprof.check(made({name: 1}), made({name: 2}))
    result[name].causes.append(Cause("shader", "changed", "+```\n+\x1b[2J</failure>"))
    assert "\x1b" not in table.render(result)
    page = markdown.render(result)
    assert (" <img" in page, "@all" in page, page.count("  ````")) == (False, False, 2)
    suite = ElementTree.fromstring(junit.render(result))[0]
    assert (suite.get("tests"), suite.get("failures")) == ("2", "2")
    assert "</failure>" in suite[1][0].text
    assert json.loads(document.render(result))["ranges"][1]["path"] == [name]
