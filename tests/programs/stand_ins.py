"""Changed replays, for the tests to run in a replay's process."""

import ctypes as ct
import resource

from rangeprof.gl.explain import twins
from rangeprof.gl.explain.edits import Edit, joined
from rangeprof.gl.explain.experiments import Experiments
from rangeprof.gl.explain.survey import Survey
from rangeprof.gl.replay import timer
from rangeprof.gl.replay.binder import execute
from rangeprof.gl.table import enums as GL
from rangeprof.model.evidence import NO_DRAWS


def pictures(replay):
    """The frame's own, and then with doubled fetches in each range."""
    player, survey = replay.player, Survey(replay.player, replay.device["compatibility"])
    survey.run({}, 0)
    survey.without_work = player.ops  # so that what follows a range is drawn too
    doubled, runs = twins.Twins(survey, twins.doubled), [player.ops]
    for row in replay.frame.layout.rows[1:]:
        edit = Edit(survey, joined(row.spans))
        if doubled.stand_in(edit, {use.programs[0] for use in edit.draws() if use.textures}):
            runs += [edit.ops] * 2  # the second starts from what the first left in the stand-ins
    return [_drawn(player, ops) for ops in runs]


def without_draws(replay, row):
    survey = Survey(replay.player, replay.device["compatibility"])
    survey.run({}, 0)
    (watch,) = Experiments(survey, replay.frame.filler).watches(
        NO_DRAWS, replay.frame.layout.rows[row].spans
    )
    watch.sample()


def page_faults(replay):
    """In each of some timed replays."""
    clock, faults = timer.clock(replay.frame), []
    for _ in range(9):
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        clock.sample()
        faults.append(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
    return faults


def _drawn(player, ops):
    player.reset()
    execute(ops)
    colour, depth = (ct.create_string_buffer(4 * 64 * 64) for _ in range(2))
    player.gl.glReadPixels(0, 0, 64, 64, GL.RGBA, GL.UNSIGNED_BYTE, colour)
    player.gl.glReadPixels(0, 0, 64, 64, GL.DEPTH_COMPONENT, GL.FLOAT, depth)
    return colour.raw, depth.raw
