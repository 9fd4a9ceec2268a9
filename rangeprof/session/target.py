"""What a user asked to profile."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..model.errors import InputError, cannot

_MARKS_FRAMES = re.compile(rb"(?m)^[^#\n]*(rangeprof\.frame\(|from rangeprof import .*\bframe\b)")
Word = str | os.PathLike[str]


class Program(NamedTuple):
    arguments: list[str]  # for the Python interpreter
    folder: str  # what Python puts first on its path

    @property
    def title(self) -> str:
        """Without its arguments or folder, which a result that is shared should not give away."""
        name = self.arguments[1] if self.arguments[0] == "-m" else Path(self.arguments[0]).name
        return os.fsencode(name).decode(errors="replace")

    @property
    def marks_frames(self) -> bool:
        """Whether the script seems to call rangeprof.frame(), which is then worth waiting for."""
        script = Path(self.arguments[0])
        return script.is_file() and bool(_MARKS_FRAMES.search(script.read_bytes()))


def parse(target: Word | Sequence[Word]) -> Program | Path:
    """A program to run, or the path of a capture."""
    words = [os.fspath(w) for w in ([target] if isinstance(target, str | os.PathLike) else target)]
    if words in ([], ["-m"], ["--"]):
        raise InputError("give a script, -m and a module, or a .rpcap file")
    if words[0] == "-m":
        return Program(words, os.getcwd())
    if words[0] == "--":
        raise cannot("unsupported-target", "a native program")
    path = Path(words[0])
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.is_dir():
        return Program(words, str(path))
    with path.open("rb") as file:
        start = file.read(6)
    if path.suffix.lower() == ".rpcap" or start == b"\x89RPCAP":
        if words[1:]:
            raise InputError(f"a capture takes no arguments; put {words[1]} before it")
        return path
    if start.startswith(b"\x7fELF"):
        raise cannot("unsupported-target", "a native program")
    if path.suffix == ".trace":
        raise cannot("unsupported-target", "an apitrace file")
    if path.suffix == ".json":
        raise InputError(f"{path} is no program or capture; `rangeprof report` shows a result")
    return Program(words, str(path.resolve().parent))
