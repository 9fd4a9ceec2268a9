"""The HTML report, driven in headless Chromium."""

import io
import shutil
from copy import deepcopy
from dataclasses import replace

import pytest
from conftest import KNOWN, ROOT, cli
from explained import SHOWN, wasteful
from PIL import Image, ImageStat
from playwright.sync_api import expect, sync_playwright

import rangeprof
from rangeprof.model.explanation import Detail
from rangeprof.model.timeline import Timeline, Track
from rangeprof.report import page as report
from rangeprof.report.text import quantity

FLAGS = (
    "disable-gpu disable-quic disable-background-networking disable-component-update disable-sync"
)


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=[f"--{f}" for f in FLAGS.split()]
        )


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page. The test fails if that throws, logs, alerts or asks for anything else."""
    page, faults = browser.new_page(viewport={"width": 1400, "height": 900}), []
    for event in "pageerror", "console", "dialog":
        page.on(event, lambda fault: faults.append(str(fault)))
    file = tmp_path / "report.html"
    page.on("request", lambda r: r.url.startswith(("data:", file.as_uri())) or faults.append(r.url))

    def opened(html):
        file.write_text(html, encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield opened
    page.close()
    assert faults == []


def selected(page):
    return page.get_by_role("region", name="Selection")


def names(page):
    return page.locator(".rows .name").all_text_contents()


def choose(page, name):
    page.locator(".rows .name").get_by_text(name, exact=True).click()


def mean_colour(element):
    picture = Image.open(io.BytesIO(element.screenshot())).convert("RGB")
    middle = picture.width // 2, picture.height // 2
    return ImageStat.Stat(picture.crop((*middle, middle[0] + 9, middle[1] + 9))).median


def test_the_three_best_findings_lead_to_their_ranges(show):
    page, findings = show(report.render(wasteful())), wasteful().explanation.findings
    cards = page.locator(".finding:visible")
    assert cards.locator(".advice").all_text_contents() == [each.advice for each in findings[:3]]
    page.get_by_text("more findings").click()
    cards.filter(has_text="stall").click()
    expect(selected(page).locator("h2")).to_contain_text("read now")


def test_the_scrubber_shows_the_target_after_each_range_and_zooms(show):
    page = show(report.render(wasteful()))
    timeline, picture = page.get_by_role("slider"), page.locator(".stage img")
    choose(page, "clear")
    assert mean_colour(picture) == [0, 0, 255]
    for key in "ArrowRight", "ArrowRight":
        timeline.press(key)
    expect(selected(page).locator("h2")).to_contain_text("layers")
    assert mean_colour(picture) == [255, 128, 0]
    timeline.press("ArrowDown")
    page.get_by_role("button", name="overdraw", exact=True).click()
    expect(page.locator(".caption")).to_contain_text("5.0 writes for each covered pixel")
    timeline.press("+")
    expect(timeline).to_have_attribute("data-zoom", "2.00")
    timeline.press("0")
    timeline.click(position={"x": 0.5, "y": 30})
    expect(selected(page).locator("h2")).to_contain_text("clear")


def test_the_tree_sorts_searches_and_follows_the_keyboard(show):
    page = show(report.render(wasteful()))
    page.get_by_role("button", name="prims").click()
    assert names(page)[:2] == ["frame", "specks"]
    page.keyboard.press("/")
    page.keyboard.type("READPIXELS kit.py")
    assert [name for name in names(page) if "gl" in name] == [
        f"{n} glReadPixels" for n in (13, 14, 15)
    ]
    page.keyboard.press("Enter")
    expect(selected(page)).to_contain_text("read later · kit.py:")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("[aria-selected=true] .name")).to_have_text("read later")
    page.get_by_role("searchbox").fill("no such thing")
    expect(page.get_by_text("Nothing matches")).to_be_visible()


def test_names_and_shaders_stay_text(show):
    page = show(report.render(wasteful()))
    choose(page, SHOWN)
    expect(selected(page).locator("h2")).to_contain_text(SHOWN)
    expect(selected(page).locator("figcaption")).to_contain_text(f"{SHOWN}16×16 RGBA8")
    expect(selected(page).locator(".code")).to_contain_text("// </pre><b>bold</b>")
    expect(selected(page).locator(".buffers")).to_contain_text("vertices: 2 float")
    assert page.locator("img[src=x], .code b").count() == 0


def test_light_and_dark_both_have_contrast(show):
    page, levels = show(report.render(wasteful())), []
    ask = "() => ['color', 'backgroundColor'].map((p) => getComputedStyle(document.body)[p].match(/\\d+/)[0])"
    for scheme in "light", "dark":
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("html")).to_have_attribute("data-theme", scheme)
        ink, paper = map(int, page.evaluate(ask))
        levels.append(paper - ink)
    assert levels[0] > 200 > -200 > levels[1]


def test_20000_draws_make_a_small_document(show):
    profile = deepcopy(wasteful())
    events, copies = profile.explanation.events, 2000
    for column in events.call, events.role, events.site, events.program, *events.values.values():
        column *= copies
    profile.explanation.ranges[0] = Detail((), [(0, len(events.call))], [])
    page = show(report.render(profile))
    page.get_by_role("treegrid").press("End")
    expect(selected(page).locator("h2")).to_have_text(f"{16 * copies} glDrawArrays")
    assert page.locator("*").count() < 2000


def test_a_released_result_shows_its_units_in_a_notebook(show):
    profile = rangeprof.load(ROOT / "tests" / "released" / "deferred-h100.json")
    cell = show(profile._repr_html_()).frame_locator("iframe")
    choose(cell, "lighting")
    level = quantity(profile["lighting"].values["sm_util_pct"], "percent")
    expect(selected(cell).locator(".bars")).to_contain_text(f"Shader cores{level}")


def test_figures_read_as_they_do_in_the_terminal(show):
    units = "ns", "bytes", "bytes/second", "count", "count/second", "percent", "W"
    cases = [
        (v * 10.0**power, u)
        for v in (0, 1, 2.345678, 9.9991)
        for power in range(-2, 13)
        for u in units
    ]
    shown = show(report.render(wasteful())).evaluate(
        "(all) => all.map((c) => quantity(...c))", cases
    )
    assert shown == [quantity(*case) for case in cases]


def test_a_monitored_run_has_graphs_with_gaps(show):
    busy = [10.0, None, 90.0]
    tracks = [Track("gpu_busy", "percent", [0, 10**9, 2 * 10**9], busy, busy, busy)]
    tracks.append(Track("throttle_reasons", "flags", [0], [4.0], [4.0], [4.0]))
    bare = replace(wasteful(), counters={}, samples={}, explanation=None)
    page = show(report.render(replace(bare, timeline=Timeline(0, 3 * 10**9, tracks))))
    graph = page.get_by_role("region", name="gpu_busy")
    expect(graph).to_contain_text("mean 50% · highest 90%")
    for reading in "10% at 0 ns", "no sample at 1.00 s":
        graph.locator("canvas").press("ArrowRight")
        expect(graph).to_contain_text(reading)
    expect(page.get_by_role("region", name="throttle_reasons")).to_contain_text("power")


def test_a_live_run_has_graphs_and_its_slowest_frames(show, script):
    program = script(
        "for _ in range(12): push('pass'); draw(); gl.glPopDebugGroup(); context.swap()"
    )
    page = show(cli("live", "--format", "html", program).stdout)
    expect(page.get_by_role("region", name="Frame time")).to_contain_text("highest")
    slowest = page.get_by_role("region", name="The slowest frames").get_by_role("slider")
    slowest.press("ArrowRight")
    assert slowest.get_attribute("aria-valuetext").startswith("frame")


def test_a_check_shows_both_sides(show, script):
    body = "push('pass'); {}; gl.glPopDebugGroup(); gl.glFinish()"
    sides = script(body.format("draw()"), "a.py"), script(body.format("draw(); draw()"), "b.py")
    page = show(cli("check", "--counters", "draws", "--format", "html", *sides).stdout)
    expect(selected(page).locator("h2")).to_have_text("passregressed")
    assert selected(page).locator("td").all_text_contents()[:3] == ["1", "2", "+1"]


def test_html_explains_unless_told_not_to(show):
    words = "profile", "--repeat", "1", "--by", "draw", "--format", "html"
    page = show(cli(*words, KNOWN, "counts").stdout)
    expect(page.locator(".stage img")).to_be_visible()
    page = show(cli(*words, "--no-explain", KNOWN, "counts").stdout)
    expect(page.locator(".notice")).to_contain_text("--explain")
