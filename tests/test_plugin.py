"""The pytest plugin, in pytest runs of their own."""

import re
import shutil
import textwrap
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from conftest import python

from rangeprof.plugin.baselines import path_of
from rangeprof.session.checking import leases


@pytest.fixture
def suite(tmp_path, monkeypatch):
    """Saves some tests, if given, and runs them. Their GPU locks are their own."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    (root := tmp_path / "suite").mkdir()
    (root / "pyproject.toml").write_text('[tool.rangeprof.budgets]\ntime = "off"')

    def run(body, *options):
        if body:
            (root / "test_it.py").write_text(textwrap.dedent(body))
        return python(
            "-m", "pytest", "-p", "rangeprof.plugin", "-p", "xdist.plugin", *options, cwd=root
        ).stdout

    return run


def test_it_costs_nothing_to_tests_that_do_not_use_it(suite):
    body = """
    import sys
    def test_plain():
        ours = {name for name in sys.modules if name.startswith(("rangeprof.", "numpy"))}
        assert {name for name in ours if not name.startswith("rangeprof.model")} == {"rangeprof.plugin"}
        assert "libEGL" not in open("/proc/self/maps").read()
    def test_drawn(gpu_frame):
        assert "libEGL" in open("/proc/self/maps").read()
    """
    assert "2 passed" in suite(body)


def test_limits_in_a_context_that_was_made_at_import(suite):
    body = """
    import pytest, rangeprof
    from small import drawing, target
    target(); draw = drawing()

    def render(count):
        with rangeprof.range("main"):
            for _ in range(count): draw()

    def test_within(gpu_frame):
        frame = gpu_frame(render, count=2)
        frame.assert_within({"main": {"draws": 2}})
        assert frame.profile("samples_passed")["main"].values == {"samples_passed": 2 * 32 * 32}
        with pytest.raises(rangeprof.InputError, match="needs a baseline"):
            frame.assert_within({"time": "5%"})

    def test_over(gpu_frame):
        gpu_frame(render, 3).assert_within({"main": {"draws": 2, "time": "1 ns"}})
    """
    output = suite(body)
    assert "1 failed, 1 passed" in output, output
    assert "draws is 3, over its limit of 2" in output
    assert re.search("time is .*s, over its limit of 1 ns", output)


def test_baselines_from_other_hosts_and_one_test_on_a_gpu_at_a_time(suite, tmp_path, monkeypatch):
    body = f"""
    import os, time, pytest

    @pytest.mark.parametrize("name", ["a/b", "c"])
    def test_frame(gpu_frame, name):
        from small import drawing, target
        mine = f"{tmp_path}/gpu-{{gpu_frame.device}}"
        os.mkdir(mine); time.sleep(0.5); os.rmdir(mine)
        target(int(os.environ.get("SIDE", 32)) if name == "c" else 32)
        gpu_frame(drawing()).assert_no_regression()
    """
    assert "--rangeprof-update saves it" in suite(body, "-k", "a/b")
    copies = (shutil.copytree(tmp_path / "suite", tmp_path / host) for host in ("one", "two"))
    hosts = [f"--tx=popen//chdir={copy}" for copy in copies]
    output = suite(None, "--rangeprof-update", "--dist=load", *hosts)
    assert "2 passed" in output, output
    assert len(list((tmp_path / "suite" / "rangeprof-baselines" / "test_it").iterdir())) == 2
    monkeypatch.setenv("SIDE", "64")
    output = suite(None)
    assert "1 failed, 1 passed" in output, output
    assert "the target went from 32×32 RGBA8 to 64×64 RGBA8" in output


def test_each_takes_a_free_gpu_or_waits(tmp_path, monkeypatch):
    monkeypatch.setattr(leases, "gettempdir", lambda: tmp_path)
    gpus = [leases.Device(number, "GPU", f"uuid{number}") for number in (0, 1)]
    third = leases.lease(gpus)
    with ThreadPoolExecutor() as pool, leases.lease(gpus) as first:
        with leases.lease(gpus) as second:
            waiting = pool.submit(third.__enter__)
            assert not wait([waiting], 0.2).done
        assert [first, second, waiting.result(60)] == [*gpus, gpus[1]]
    third.__exit__(None, None, None)


def test_each_test_has_a_baseline_of_its_own(tmp_path):
    names = ["t[a/b]", "t[a_b]", "t[a b]", "C::t[a_b]", f"t[{'x' * 300}]", f"t[{'x' * 301}]"]
    paths = {path_of(tmp_path, f"tests/test_a.py::{name}", "") for name in names}
    assert len(paths) == len(names)
    assert {path.parent for path in paths} == {tmp_path / "tests/rangeprof-baselines/test_a"}
