"""Seeded random frames replay identically, pass after pass. SEEDS=N tries more."""

import os

import pytest
from conftest import PROGRAMS, python
from test_fidelity import profiled


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 8))))
def test_a_random_frame(seed, tmp_path):
    program = PROGRAMS / "random_frames.py", seed
    result, printed = profiled(tmp_path, "--frame", 2 + seed % 3, "--wait", *program)
    assert result["replay"]["repeatable"]
    assert printed == python(*program).stdout
