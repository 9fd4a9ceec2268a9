"""Writing a file so that it is either whole or as it was."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block ends without an error."""
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or device is not replaced
        with open(path, "wb") as stream:
            yield stream
        return
    final = Path(path).resolve()
    partial = final.with_name(f".rangeprof-{os.urandom(6).hex()}.partial")
    try:
        with partial.open("xb") as stream:
            if final.exists():
                partial.chmod(final.stat().st_mode)
            yield stream
        partial.replace(final)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename = os.fspath(path)
        raise
    finally:
        partial.unlink(missing_ok=True)
