"""The list of counters and the plan of passes, for any chip and without a GPU."""

import json

from conftest import cli

from rangeprof.model.counters import PORTABLE
from rangeprof.nvidia import source
from rangeprof.nvidia.catalogue import catalogue
from rangeprof.session.listing import listed


def passes(**options):
    return {entry.counter.name: entry.passes for entry in listed(**options).entries}


def test_the_list_needs_no_flag():
    entries = {e["name"]: e for e in json.loads(cli("counters", "--format", "json").stdout)}
    assert entries.keys() >= {*PORTABLE, "gpu_idle"}
    assert [entries[name]["passes"] for name in ("draws", "gpu_time_ns", "instructions")] == [
        0,
        1,
        1,
    ]
    assert (entries["l2_bytes"]["unit"], bool(entries["l2_bytes"]["chip"])) == ("bytes", True)


def test_a_search_takes_in_a_chips_own_counters():
    assert {"dram_read_bytes", "dram__bytes_read"} <= passes(
        chip="ad102", pattern="DRAM*read"
    ).keys()
    assert "dram__bytes_read" not in passes(chip="GB202", pattern="dram")
    assert passes(chip="GH100", pattern="sm__throughput")["sm__throughput"] == 19
    assert passes(pattern="sm__inst_executed.sum") == {"sm__inst_executed.sum": 1}
    assert "samples_passed" in passes(pattern="depth and stencil")


def test_each_api_lists_what_it_has():
    assert {"vertices", "instructions"} <= passes(api="OpenGL ES").keys() - {"memory_8b"}
    assert "memory_8b" not in passes(api="gl")


def test_a_plan_does_not_run_the_program(script, tmp_path):
    program = script(f"open({str(tmp_path / 'ran')!r}, 'w')", bare=True)
    words = "--plan", "--chip", "gh100", "--counters", "sm__throughput,vertices", "--repeat", 2
    plan = json.loads(cli("profile", *words, "--format", "json", program).stdout)
    jobs = [(job["source"], job["passes"], job["repeats"]) for job in plan["jobs"]]
    assert jobs == [("timer", 1, 2), ("statistics", 1, 1), ("hardware", 19, 2)]
    assert (plan["passes"], plan["replays"], (tmp_path / "ran").exists()) == (21, 41, False)


def test_a_plan_is_what_a_profile_then_does(saved, counted):
    run = cli("profile", "--plan", "--counters", "default,memory_8b", saved)
    assert f"Passes: {counted.replay['passes']}." in run.stdout
    assert (run.returncode, "[not-in-api]" in run.stderr) == (3, True)


def test_a_long_plan_is_split_at_little_cost():
    chip = catalogue("GH100")
    names = tuple(list(chip.bases)[::10])
    parts = source.groups(chip, names)
    each, whole = (
        [source.schedule(chip, part).passes for part in parts],
        source.schedule(chip, names),
    )
    assert sorted(name for part in parts for name in part) == sorted(names)
    assert max(each) < whole.passes <= sum(each) <= 1.25 * whole.passes
