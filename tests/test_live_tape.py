"""The machine code of live timing, against an assembler."""

import ctypes as ct
import re
import shutil
import subprocess

import numpy as np
import pytest

from rangeprof.gl.hook.gates import Cell
from rangeprof.gl.live import marks, tape


def assembled(sources, folder):
    """The listing for these lines."""
    kinds = Cell, tape.Constants
    names = {name: getattr(kind, name).offset for kind in kinds for name, _ in kind._fields_}
    names |= {name: value for name, value in vars(marks).items() if type(value) is int}
    command = ["as", "--64", "-msyntax=intel", "-mnaked-reg", "-aln", "--listing-lhs-width=4"]
    command += [f"--defsym={name}={value}" for name, value in names.items()]
    run = subprocess.run(
        [*command, "-o", folder / "tape.o"],
        input="\n".join(sources) + "\n",
        capture_output=True,
        text=True,
        check=True,
    )
    codes = {
        int(n): code.replace(" ", "").lower()
        for n, code in re.findall(r"(?m)^ *(\d+) [0-9a-f]{4} ([0-9A-F ]+)", run.stdout)
    }
    return [
        f"{codes.get(n, ''):20}|{line}" if line.startswith(" ") else line
        for n, line in enumerate(sources, 1)
    ]


def test_the_machine_code_is_what_its_instructions_assemble_to(tmp_path):
    if not shutil.which("as"):
        pytest.skip("needs GNU as")
    lines = tape.LISTING.read_text().splitlines()
    expected = assembled([line.rpartition("|")[2] for line in lines], tmp_path)
    print("\n".join(expected))
    assert lines == expected


def test_python_agrees_with_it_on_sizes():
    assert (ct.sizeof(Cell), np.dtype(marks.ENTRY).itemsize) == (1 << 7, marks.ENTRY_SIZE)
