"""Results and captures with anything at all in any place are read, or refused with a clear error."""

import copy
import json
import os
from importlib import import_module

import pytest
from conftest import ROOT, cli
from hypothesis import given, settings
from hypothesis import strategies as st

import rangeprof
from rangeprof.cli import output
from rangeprof.gl import rpcap
from rangeprof.model import result
from rangeprof.session.replaying.worker import Worker

RELEASED = ROOT / "tests" / "released"
SCALARS = [None, True, 0, -1, 7, 2**31, 2**63, 0.5, 1e308, "", "x", "\x1b[2J"]
IN_JSON = [*SCALARS, 10**400, float("nan"), float("inf"), "\ud800", [], [[]], [None], {}, {"x": 1}]
IN_CAPTURES = [*SCALARS, b"", b"1234", (), ((),), (b"", 2**40), {}, {"x": 1}]
GONE = object()


def mutated(value, random, junk):
    """A copy with one part, at any depth, replaced or left out."""
    if not isinstance(value, dict | list | tuple) or not value or random.random() < 0.1:
        return random.choice([*junk, GONE])
    parts = dict(value.items() if isinstance(value, dict) else enumerate(value))
    key = random.choice(list(parts))
    parts[key] = mutated(parts[key], random, junk)
    kept = {key: part for key, part in parts.items() if part is not GONE}
    return kept if isinstance(value, dict) else list(kept.values())


@pytest.fixture(scope="module")
def document():
    whole = json.loads((RELEASED / "deferred-h100.json").read_text())
    return whole | {"ranges": whole["ranges"][:3], "counters": whole["counters"][:2]}


@settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 200)))
@given(st.randoms(use_true_random=True))
def test_a_result_with_any_part_changed(document, tmp_path_factory, random):
    path, changed = tmp_path_factory.getbasetemp() / "a.json", mutated(document, random, IN_JSON)
    path.write_text("" if changed is GONE else json.dumps(changed))
    try:
        profile = rangeprof.load(path)
    except rangeprof.InputError:
        return
    path.write_text(result.dumps(profile))
    assert rangeprof.load(path) == profile
    for module in output._REPORTS.values():
        shown = import_module(f"rangeprof.report.{module}").render(profile)
        assert not isinstance(shown, str) or b"\x1b" not in shown.encode()


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda document: b"", "it is empty"),
        (lambda document: json.dumps(document).encode()[:-40], "cut short"),
        (lambda document: b"[" * 60_000, "nests more than 32 deep"),
        (lambda document: b"\x89PNG\r\n" * 20_000, "no JSON object"),
        (lambda document: (RELEASED / "format-1.rpcap").read_bytes(), "is a capture"),
        (lambda document: {"name": "package.json"}, "has no 'schema'"),
        (lambda document: document | {"frame": {"x": nested(40)}}, "nests more than 32 deep"),
        (lambda document: document | {"ranges": document["ranges"] * 2}, "comes twice"),
        (lambda document: document | {"ranges": document["ranges"][1:]}, "before its parent"),
    ],
)
def test_a_bad_result_is_told_apart(make, message, document, tmp_path):
    content = make(document)
    (path := tmp_path / "a.json").write_bytes(
        content if isinstance(content, bytes) else json.dumps(content).encode()
    )
    with pytest.raises(rangeprof.InputError, match=message):
        rangeprof.load(path)


def test_a_result_past_the_limit_is_refused_unread(tmp_path):
    with (path := tmp_path / "a.json").open("wb") as file:
        file.write(b"{")
        file.truncate(1 << 40)
    for source, message in (path, "larger than the 2 GiB"), ("/dev/zero", "no JSON object"):
        run = cli("report", source)
        assert (run.returncode, message in run.stderr) == (2, True)


@pytest.fixture(scope="module")
def workers():
    yield (started := [Worker(20)])
    started[-1].close()


@settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 25)))
@given(st.randoms(use_true_random=True))
def test_a_capture_with_any_part_changed(saved, workers, tmp_path_factory, random):
    """It is replayed or refused, and never takes the process down."""
    capture, path = copy.copy(rpcap.read(saved)), tmp_path_factory.getbasetemp() / "a.rpcap"
    part = random.choice([*vars(capture), "calls", "calls", "resources", "resources"])
    changed = mutated(getattr(capture, part), random, IN_CAPTURES)
    setattr(capture, part, None if changed is GONE else changed)
    rpcap.write(capture, path)
    workers += [] if workers[-1].alive else [Worker(20)]
    try:
        opened = workers[-1].call("open", str(path), "range", None, None)
    except rangeprof.RangeprofError as error:
        # Billions of vertices are a sound call, and take long.
        assert workers[-1].alive or "cannot link" in str(error) or "[timed-out]" in str(error)
    else:
        json.dumps([opened.frame, opened.captured_on, [row.path for row in opened.ranges]])
