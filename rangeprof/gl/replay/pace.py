"""Keeping a GPU ahead of itself: at its working clock, and never waiting for the CPU."""

import time
from collections.abc import Callable

from ..api import Api
from ..shaders import own_program, using
from ..table import enums as GL

FILLER_NS = 5_000_000
# A GPU that has idled runs steadily at a quarter of its clock for a while, so steady is not warm.
_RAMP_S = 0.7
_SLOW = 1.03


class Filler:
    """A dispatch of fixed work. Calls queue up behind it, and its time tells the GPU's clock."""

    def __init__(self, gl: Api, at_full_clock: Callable[[], bool]) -> None:
        self._gl, self._program = gl, own_program(gl, "filler.comp")
        self._at_full_clock = at_full_clock
        self._turns = 1000
        self._best_per_turn = 0.0

    def queue(self) -> None:
        gl = self._gl
        with using(gl, self._program):
            gl.glUniform1ui(0, self._turns)
            gl.glDispatchCompute(1, 1, 1)
        gl.glMemoryBarrier(GL.ALL_BARRIER_BITS)  # or what follows could overlap it

    def _per_turn(self) -> float:
        """Run it, and resize it to last FILLER_NS. The CPU's clock is fine enough for that."""
        self._gl.glFinish()
        start = time.perf_counter_ns()
        self.queue()
        self._gl.glFinish()
        per_turn = (time.perf_counter_ns() - start) / self._turns
        self._turns = max(1000, min(self._turns * 8, int(FILLER_NS / per_turn)))
        return per_turn

    def warm(self) -> None:
        """Keep the GPU busy until it is at full clock, or as fast as it has been seen to get."""
        if not self._best_per_turn:
            for _ in range(6):
                self._per_turn()
        deadline = time.monotonic() + _RAMP_S
        while True:
            per_turn = self._per_turn()
            if per_turn <= self._best_per_turn * _SLOW or self._at_full_clock():
                self._best_per_turn = min(self._best_per_turn or per_turn, per_turn)
                return
            if time.monotonic() > deadline:
                self._best_per_turn = per_turn
                return
