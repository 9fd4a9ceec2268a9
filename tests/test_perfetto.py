"""Traces, as Perfetto's own Python package reads them."""

import copy
from collections import defaultdict
from dataclasses import replace

import pytest
from conftest import KNOWN, cli

import rangeprof
from rangeprof.model.timeline import Event, Timeline, Track
from rangeprof.report import perfetto

protos = pytest.importorskip("perfetto.protos.perfetto.trace.perfetto_trace_pb2")


def read(data):
    """For each track by its name: its slices' paths, starts and ends, or its counter's points."""
    trace = protos.Trace.FromString(data)
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size
    names, stacks, found = {}, defaultdict(list), defaultdict(list)
    for packet in trace.packet:
        assert packet.trusted_packet_sequence_id
        event, kind = packet.track_event, protos.TrackEvent
        if packet.HasField("track_descriptor"):
            names[packet.track_descriptor.uuid] = packet.track_descriptor.name
        elif event.type == kind.TYPE_SLICE_BEGIN:
            stacks[event.track_uuid].append((event.name, packet.timestamp))
        elif event.type == kind.TYPE_SLICE_END:
            stack = stacks[event.track_uuid]
            path = "/".join(name for name, _ in stack)
            found[names[event.track_uuid]].append((path, stack.pop()[1], packet.timestamp))
        elif event.type == kind.TYPE_INSTANT:
            details = {each.name: each.int_value for each in event.debug_annotations}
            found[names[event.track_uuid]].append((event.name, details))
        else:
            assert event.type == kind.TYPE_COUNTER
            found[names[event.track_uuid]].append((packet.timestamp, event.double_counter_value))
    assert not any(stacks.values())
    return found


def test_a_live_runs_cpu_and_gpu_slices_and_counters_line_up(tmp_path):
    assert cli("live", "-o", tmp_path / "a.json", KNOWN, "counts").returncode == 0
    assert cli("report", "-o", tmp_path / "a.pftrace", tmp_path / "a.json").returncode == 0
    tracks, timeline = (
        read((tmp_path / "a.pftrace").read_bytes()),
        rangeprof.load(tmp_path / "a.json").timeline,
    )
    origin = timeline.origin_ns
    spans = [("/".join(("frame", *s.path)), s) for frame in timeline.recent for s in frame.spans]
    assert sorted(tracks["CPU"]) == sorted(
        (p, origin + s.cpu_start_ns, origin + s.cpu_end_ns) for p, s in spans
    )
    on_gpu = [(p, origin + s.gpu_start_ns, origin + s.gpu_end_ns) for p, s in spans if s.gpu_end_ns]
    assert (sorted(tracks["GPU"]), len(on_gpu)) == (sorted(on_gpu), 4 * 7)
    frames = [(start, end - start) for path, start, end in tracks["CPU"] if path == "frame"]
    assert tracks["frame_time_ns"] == frames


def test_a_replayed_frame_is_laid_end_to_end(counted):
    (slices,) = read(perfetto.render(counted)).values()
    lengths = {path: end - start for path, start, end in slices}
    assert lengths["frame/outer/quarter"] == round(
        counted["outer", "quarter"].values["gpu_time_ns"]
    )
    assert len(lengths) == len(counted.ranges)


def test_a_row_without_a_time_gets_no_slice_and_keeps_its_counts(counted):
    untimed = [(), ("outer",)]
    changed = copy.deepcopy(counted)
    for path in untimed:
        changed[path].values["gpu_time_ns"] = None
    slices, marks = read(perfetto.render(changed)).values()
    assert {path: end - start for path, start, end in slices} == {
        "/".join(row.path): round(row.values["gpu_time_ns"])
        for row in counted.ranges
        if row.path not in untimed
    }
    assert [(name, details["draws"]) for name, details in marks] == [
        ("frame", 5),
        ("outer", counted["outer"].values["draws"]),
    ]


def test_overlapping_events_get_lanes_and_gaps_get_no_point(counted):
    events = [
        Event("queue", name, start, start + 10, {"n": 1.5})
        for name, start in [("a", 0), ("b", 5), ("ç", 10)]
    ]
    power = Track("power_w", "W", [0, 5, 9], *[[70.5, None, 80.0]] * 3)
    tracks = read(perfetto.render(replace(counted, timeline=Timeline(100, 20, [power], events))))
    assert sorted(tracks["queue"]) == [("a", 100, 110), ("b", 105, 115), ("ç", 110, 120)]
    assert tracks["power_w"] == [(100, 70.5), (109, 80)]
