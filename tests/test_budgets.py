"""Budgets as people write them."""

import pytest

from rangeprof import InputError
from rangeprof.regression import budgets

TIME = "gpu_time_ns"


def parsed(key, value):
    (rule,) = budgets.rules({key: value})
    return rule.budget and rule.budget[1:]


@pytest.mark.parametrize(
    ("key", "value", "share", "growth", "limit"),
    [
        ("time", "5%", 0.05, None, None),
        ("time", " +2.5 % ", 0.025, None, None),
        ("time", "1.5 ms", None, None, 1_500_000),
        ("time", "<= 1.5\N{NO-BREAK SPACE}MS", None, None, 1_500_000),
        ("time", "+200\N{MICRO SIGN}s", None, 200_000, None),
        ("time", "+200 \N{GREEK SMALL LETTER MU}s", None, 200_000, None),
        ("gpu_time", ["5%", "+.1 ms", "2e3 us"], 0.05, 100_000, 2_000_000),
        (TIME, 1500, None, None, 1500),
        ("draws", 60, None, None, 60),
        ("draws", "+2", None, 2, None),
        ("vertices", "1,200,000", None, None, 1_200_000),
        ("vertices", "1.1k", None, None, 1100),
        ("dram_read_bytes", "+1 MB", None, 1e6, None),
        ("dram_read_bytes", "64 MiB", None, None, 64 << 20),
    ],
)
def test_amounts(key, value, share, growth, limit):
    assert parsed(key, value) == (share, growth, limit)


@pytest.mark.parametrize(
    ("key", "value", "complaint"),
    [
        *(("time", each, "is no budget") for each in (5, 0.05, "1,5 ms", "1,500 ms", "-5%", "")),
        *(("time", each, "is no budget") for each in ("5 MB", "nan ms", "1e999 ms", True, [])),
        (TIME, 1.5, "is no budget"),
        ("draws", "2 ms", "is no budget"),
        ("draws", 0.05, "is no budget"),
        ("time", ["5%", "6%"], "two budgets of one kind"),
        ("drawz", 1, "did you mean draws"),
        ("l2_hit_pct", "5%", "is a rate"),
    ],
)
def test_what_is_unclear_is_refused(key, value, complaint):
    with pytest.raises(InputError, match=complaint):
        parsed(key, value)


def test_a_name_beats_a_glob_and_a_later_glob_an_earlier():
    table = {"upsample": {"time": "1%"}, "bloom/*": {"time": "2%"}, "*/d*": {"time": "3%"}}
    table |= {"a[0]": {"time": "off"}, "frame": {"draws": 9}, "time": "4%"}
    held = budgets.load(table)
    paths = [("bloom", "upsample"), ("bloom", "blur"), ("bloom", "down"), ("bloom",), ()]
    assert [held.of(path)[TIME].text for path in paths] == ["1%", "2%", "3%", "4%", "4%"]
    assert TIME not in held.of(("a[0]",))
    assert (held.of(())["draws"].limit, held.of(("bloom",))["draws"].share) == (9, 0)


def test_a_counter_is_measured_while_any_range_needs_it():
    assert TIME not in budgets.load({"time": "off"}).counters
    assert TIME in budgets.load({"shadow": {"time": "5%"}, "time": False}).counters


def test_a_pattern_that_matches_nothing_is_an_error():
    with pytest.raises(InputError, match="'shadwo'; did you mean shadow"):
        budgets.load({"shadwo": {"time": "5%"}}).require_matches([(), ("shadow",)])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("b.toml", '[budgets.bloom.up]\ntime = "2 ms"'),
        ("b.toml", '\ufeff["bloom/up"]\r\ntime = "2 ms"\r\n'),
        ("b.toml", '[tool.rangeprof.budgets]\nup = {time = "2 ms"}'),
        ("pyproject.toml", '[project]\nname = "x"\n[tool.rangeprof.up]\ntime = "2 ms"'),
    ],
)
def test_files(name, text, tmp_path):
    (tmp_path / name).write_bytes(text.encode())
    (tmp_path / "below").mkdir()
    given = None if name == "pyproject.toml" else tmp_path / name
    assert budgets.load(given, tmp_path / "below").of(("bloom", "up"))[TIME].limit == 2e6


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"time = 5%", "line 1.*quotes"),
        (b"# nothing", "holds no budgets"),
        (b"budgets = 3", "must be a table"),
        (b'[shadow]\ntime = "fast"', r"under \[shadow\], time = 'fast'"),
        ('time = "5%"'.encode("utf-16"), "not UTF-8"),
    ],
)
def test_bad_files(data, complaint, tmp_path):
    (tmp_path / "b.toml").write_bytes(data)
    with pytest.raises(InputError, match=f"b.toml.*{complaint}"):
        budgets.load(tmp_path / "b.toml")


def test_a_vendors_name_needs_no_quotes(tmp_path):
    (tmp_path / "b.toml").write_text('sm__inst_executed.sum = "2%"')
    assert budgets.load(tmp_path / "b.toml").named == ["sm__inst_executed.sum"]
