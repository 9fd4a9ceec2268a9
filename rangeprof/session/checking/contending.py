"""What a check asks of the replay. It runs in the worker process."""

import os
from collections.abc import Sequence
from typing import Any

from ...engine.layout import Floats
from ...gl.replay import egl, ingredients
from ...gl.replay.stopwatch import Stopwatch, narrowed
from ...gl.replay.verify import Outputs, verify
from ...model.ingredients import Ingredients
from ..replaying.replay import Replay

_stopwatches: dict[Replay, Stopwatch] = {}


def set_variables(replay: Replay, variables: dict[str, str]) -> None:
    os.environ.update(variables)


def focus(replay: Replay, rows: Sequence[int], stop_early: bool) -> None:
    _stopwatches[replay] = Stopwatch(narrowed(replay.frame, rows, stop_early=stop_early))


def reset(replay: Replay) -> None:
    replay.player.reset()


def sample(replay: Replay) -> Floats:
    return _stopwatches[replay].sample()


def outputs_after_stopping(replay: Replay, rows: Sequence[int]) -> Outputs:
    replay.player.reset()
    narrowed(replay.frame, rows, stop_early=True).run(lambda boundary: None)
    return verify(replay.player, first=False)


def read_ingredients(replay: Replay, rows: Sequence[int]) -> list[Ingredients]:
    return ingredients.read(replay.player, [replay.frame.layout.rows[row] for row in rows])


def devices(replay: Replay, choice: str | None) -> dict[int, dict[str, Any]]:
    chosen = egl.open_context(egl.ANY_GPU, None, choice, strict=False)[1]
    return {
        n: each
        for n, each in egl.listed().items()
        if choice is None or egl.same_device(each, chosen)
    }
