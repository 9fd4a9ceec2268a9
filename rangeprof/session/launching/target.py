"""What a user asked to profile."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...model.errors import InputError, cannot

_CALL = rb"(?m)^[^#\n]*(rangeprof\.NAME\(|from rangeprof import .*\bNAME\b)"
_PYTHON = re.compile(r"python[\d.]*")
_PLAY = "import sys; del sys.path[0]; from rangeprof.gl.trace.play import play; play(sys.argv[1])"
Word = str | os.PathLike[str]


class Program(NamedTuple):
    arguments: list[str]  # for the Python interpreter, or a native program's whole command line
    folder: str  # what Python puts first on its path
    native: str = ""  # the file of a native program
    trace: str = ""  # the apitrace file that it plays

    @property
    def title(self) -> str:
        """Without its arguments or folder, which a result that is shared should not give away."""
        first, *rest = self.arguments
        name = rest[0] if first == "-m" and not self.trace else Path(self.trace or first).name
        return os.fsencode(name).decode(errors="replace")

    def calls(self, function: str) -> bool:
        """Whether the script seems to call this function of rangeprof's."""
        script, call = Path(self.arguments[0]), _CALL.replace(b"NAME", function.encode())
        return not self.native and script.is_file() and bool(re.search(call, script.read_bytes()))


def _command(words: list[str]) -> Program | Path:
    """What follows `--`. It may turn out to be Python after all."""
    found = shutil.which(words[0])
    if found is None and Path(words[0]).suffix in (".py", ".rpcap", ".trace"):
        return parse(words)
    if found is None:
        fault = "is not executable" if os.path.exists(words[0]) else "was not found"
        hint = f"; try ./{words[0]}" * os.access(f"./{words[0]}", os.X_OK)
        raise InputError(f"the program {words[0]} {fault}{hint}")
    if _PYTHON.fullmatch(Path(found).name):
        if words[1:] and (words[1] == "-m" or not words[1].startswith("-")) and _is_ours(found):
            return parse(words[1:])
        raise InputError(
            f"give the script without `-- {words[0]}`, to the rangeprof of that Python environment"
        )
    with open(found, "rb") as file:
        if re.match(rb"#!.*\bpython", file.readline(256)):
            return parse([found, *words[1:]])
    return Program(words, "", native=found)


def _is_ours(interpreter: str) -> bool:
    """A shim, such as pyenv's, is taken to lead here too."""
    path, own = Path(interpreter), Path(sys.executable)
    return path.parent.name == "shims" or (path.samefile(own) and path.parent.samefile(own.parent))


def parse(target: Word | Sequence[Word]) -> Program | Path:
    """A program to run, or the path of a capture."""
    words = [os.fspath(w) for w in ([target] if isinstance(target, str | os.PathLike) else target)]
    if words in ([], ["-m"], ["--"]):
        raise InputError("give a script, -m and a module, -- and a program, or a .rpcap or .trace")
    if words[0] == "-m":
        return Program(words, os.getcwd())
    if words[0] == "--":
        return _command(words[1:])
    path = Path(words[0])
    if not path.exists():
        hint = "; for the program of that name, put -- before it" * bool(shutil.which(words[0]))
        raise InputError(f"{path} does not exist{hint}")
    if path.is_dir():
        return Program(words, str(path))
    with path.open("rb") as file:
        start = file.read(6)
    capture = path.suffix.lower() == ".rpcap" or start == b"\x89RPCAP"
    if capture or path.suffix.lower() == ".trace":
        if words[1:]:
            raise InputError(f"{path} takes no arguments; put {words[1]} before it")
        return path if capture else Program(["-c", _PLAY, str(path)], "", trace=str(path))
    if start.startswith(b"\x7fELF"):
        return _command([str(path.absolute()), *words[1:]])
    if start.startswith(b"MZ") and path.suffix.lower() == ".exe":
        raise cannot("direct3d")
    if path.suffix == ".json":
        raise InputError(f"{path} is no program or capture; `rangeprof report` shows a result")
    return Program(words, str(path.resolve().parent))
