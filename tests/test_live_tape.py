"""The machine code of live timing, against an assembler and against Python."""

import ctypes as ct
import re
import shutil
import subprocess

import numpy as np
import pytest
from conftest import python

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


def test_a_timed_range_behaves_as_the_python_one_does(script):
    run = python(
        script("""
    import as_gpu, contextlib, enum, gc, threading
    plain, name = rangeprof.range.__enter__, "".join(["ow", "n"])
    class Mine(rangeprof.range):
        def __enter__(self):
            return [super().__enter__()]
    def elsewhere():
        for _ in range(3):
            with rangeprof.range("elsewhere"): pass
    def frame():
        with rangeprof.range(name) as nothing, Mine("sub") as listed, contextlib.ExitStack() as stack:
            assert (nothing, listed) == (None, [None])
            stack.enter_context(rangeprof.range(enum.Enum("Pass", {"A": "a"}, type=str).A))
            draw()
        try:
            with rangeprof.range("raises"):
                1 / 0
        except ZeroDivisionError:
            (thread := threading.Thread(target=elsewhere)).start(); thread.join()
            rangeprof.frame()
    def references():
        for _ in range(20_000):
            with rangeprof.range(name): pass
        return sys.getrefcount(None)

    for _ in range(2):
        session = rangeprof.Session()
        assert rangeprof.range.__enter__ is not plain
        frame()
        print(*("/".join(path) for path in session.wait().ranges))
        assert abs(references() - references()) < 1000
        with rangeprof.range("outlives it"):
            session.close()
            draw()
        assert rangeprof.range.__enter__ is plain
        del session; gc.collect()
        assert sys.getrefcount(name) < 10

    def suspended():
        with rangeprof.range("to the very end"):
            yield
    session = rangeprof.Session()
    next(held := suspended())
    if not os.fork():
        held.close()
        os._exit(0)
    assert os.wait()[1] == 0
    """)
    )
    assert run.returncode == 0, run.stderr
    assert "Traceback" not in run.stderr
    assert run.stdout.splitlines() == [" own own/sub own/sub/a raises"] * 2
