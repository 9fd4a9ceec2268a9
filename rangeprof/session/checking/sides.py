"""What a check compares: on each side a program, a capture or a saved result."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from ...model import result
from ...model.errors import InputError
from ...model.profile import Profile
from ..launching import target
from ..launching.target import Program, Word

Given = Word | Sequence[Word] | Profile
Side = Program | Path | Profile


def _words(given: Word | Sequence[Word]) -> list[str]:
    """One word that names no file is a command line, as in "game.py --level 2"."""
    if not isinstance(given, str | os.PathLike):
        return [os.fspath(word) for word in given]
    if given == "":  # as from a variable that is not set
        raise InputError("a side is empty; give a capture, a script or a saved result")
    if not isinstance(given, str) or os.path.exists(given):
        return [os.fspath(given)]
    try:
        words = shlex.split(given)
    except ValueError as error:
        raise InputError(f"{given} is neither a file nor a command line: {error}") from None
    return words if words and (words[0] in ("-m", "--") or os.path.exists(words[0])) else [given]


def parse(given: Given) -> Side:
    if isinstance(given, Profile):
        return given
    words = _words(given)
    if len(words) == 1 and (path := Path(words[0])).is_file():
        with path.open("rb") as file:
            start = file.read(64).removeprefix(b"\xef\xbb\xbf").lstrip()
        if path.suffix.lower() == ".json" or (start.startswith(b"{") and path.suffix != ".py"):
            return result.load(path)
    return target.parse(words)


def file_of(given: str) -> str:
    return _words(given)[0]


def name_of(given: Given) -> str:
    """Without folders or arguments, which a report that is shared should not give away."""
    if isinstance(given, Profile):
        return "a result"
    words = _words(given)
    return os.path.basename(words[words[0] in ("-m", "--")].rstrip("/"))
