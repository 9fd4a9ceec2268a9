"""Does the deferred demo's top finding keep its promise, and how soon does a large page open?

    python benchmarks/explain.py [promise] [page]

`page` needs Playwright and Chromium.
"""

import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import rangeprof
from rangeprof.report import page
from rangeprof.report.text import quantity

ROOT = Path(__file__).parents[1]


def _time(profile: rangeprof.Profile, path: tuple[str, ...]) -> float:
    return float(profile[path].values["gpu_time_ns"] or 0)


def promise(folder: Path) -> None:
    for name in "demos", "shaders":
        shutil.copytree(ROOT / name, folder / name)
    demo, shader = folder / "demos/deferred.py", folder / "shaders/deferred/lighting.frag"
    began = time.perf_counter()
    before = rangeprof.profile(demo, frame=3, explain=True)
    assert before.explanation
    top = before.explanation.findings[0]
    print(f"On {before.device['renderer']}, in {time.perf_counter() - began:.1f} s:")
    print(f"{'/'.join(top.path)}: {top.sentence} {top.advice}")
    if top.path != ("lighting",):
        sys.exit("This benchmark knows how to fix only the lighting.")
    source = shader.read_text()
    shader.write_text(
        source.replace("(1.0 + 3.0 * highlight) * ", "").replace("TAPS = 5", "TAPS = 1")
    )
    after = rangeprof.profile(demo, frame=3, counters="gpu_time_ns")
    print("Without highlights, and with 1 shadow tap of 5:")
    for path in top.path, ():
        times = (quantity(_time(profile, path), "ns") for profile in (before, after))
        print(f"  {'/'.join(path) or 'the frame'} goes from {' to '.join(times)}")


def large_page(folder: Path) -> None:
    from playwright.sync_api import sync_playwright

    words = [str(ROOT / "benchmarks/small_draws.py"), "20000", "3", "finish"]
    began = time.perf_counter()
    file = folder / "report.html"
    file.write_text(page.render(rangeprof.profile(words, explain=True)), encoding="utf-8")
    size = quantity(file.stat().st_size, "bytes")
    print(f"20,000 draws: a page of {size} in {time.perf_counter() - began:.1f} s")
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        for _ in range(3):
            tab = browser.new_page()
            tab.goto(file.as_uri())
            painted = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
            print(
                f"  drawn after {tab.evaluate(f'{painted}.then(() => performance.now())'):.0f} ms"
            )


if __name__ == "__main__":
    for chosen in sys.argv[1:] or ["promise", "page"]:
        with TemporaryDirectory() as temporary:
            {"promise": promise, "page": large_page}[chosen](Path(temporary))
