"""Keeping a GPU ahead of itself: at its working clock, and never waiting for the CPU."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from ...engine.layout import Floats
from ..api import Api
from ..shaders import own_program, using
from ..table import enums as GL

FILLER_NS = 5_000_000
# An H100 that has idled climbs from 345 to 1,980 MHz over 1.2 s, in steps that each hold for up to
# 0.3 s. So steady is not warm until it has lasted.
_PLATEAU_S, _RAMP_S = 0.6, 4.0
_SLOW = 1.03
PIECES = 10  # of a filler that is watched for interruptions
_JITTER, _JITTER_NS = 1.25, 50_000  # how much longer than the others a piece may be by itself


class Filler:
    """A dispatch of fixed work. Calls queue up behind it, and its time tells the GPU's clock."""

    def __init__(self, gl: Api, at_full_clock: Callable[[], bool]) -> None:
        self._gl, self._program = gl, own_program(gl, "filler.comp")
        self.at_full_clock = at_full_clock
        self._turns = 1000
        self._best_per_turn = 0.0
        self._undisturbed_per_turn = float("inf")

    def queue(self, stamps: Sequence[int] = (), brief: bool = False) -> None:
        """With `PIECES` queries it runs in equal pieces, each after a timestamp."""
        gl = self._gl
        with using(gl, self._program):
            gl.glUniform1ui(0, 1 if brief else self._turns // (len(stamps) or 1))
            for stamp in stamps or [0]:
                if stamp:
                    gl.glQueryCounter(stamp, GL.TIMESTAMP)
                gl.glDispatchCompute(1, 1, 1)
                gl.glMemoryBarrier(GL.ALL_BARRIER_BITS)  # or what follows could overlap it

    def lost(self, pieces: Floats) -> float:
        """The share of these pieces' time for which another process had the GPU.

        A GPU runs one context at a time, in slices that are longer than a piece. So most pieces
        take their own time, and those that were interrupted stand out.
        """
        usual = float(np.quantile(pieces, 0.25))
        if not usual:
            return 0.0
        self._undisturbed_per_turn = usual * PIECES / self._turns
        return float((pieces - usual)[pieces > usual * _JITTER + _JITTER_NS].sum() / pieces.sum())

    def _per_turn(self) -> float:
        """Run it, and resize it to last FILLER_NS. The CPU's clock is fine enough for that."""
        self._gl.glFinish()
        start = time.perf_counter_ns()
        self.queue()
        self._gl.glFinish()
        per_turn = (time.perf_counter_ns() - start) / self._turns
        own = min(per_turn, self._undisturbed_per_turn)
        self._turns = max(1000, min(self._turns * 8, int(FILLER_NS / own)))
        return per_turn

    def warm(self) -> None:
        """Keep the GPU busy until it is at full clock, or as fast as it has been seen to get."""
        if not self._best_per_turn:
            for _ in range(6):
                self._per_turn()
        began = improved_at = time.monotonic()
        fastest = float("inf")
        while True:
            per_turn, now = self._per_turn(), time.monotonic()
            if per_turn <= self._best_per_turn * _SLOW or self.at_full_clock():
                self._best_per_turn = min(self._best_per_turn or per_turn, per_turn)
                return
            if per_turn * _SLOW < fastest:
                fastest, improved_at = per_turn, now
            if now - improved_at > _PLATEAU_S or now - began > _RAMP_S:
                self._best_per_turn = fastest
                return
