"""Getting the agents into a native program, and into those that it starts, such as by a script."""

import ctypes as ct
import os
import struct
import sys
import sysconfig
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ...model.errors import cannot
from ..children import ROOT
from . import booting, preload

_X86_64 = b"\2", 62  # ELFCLASS64, EM_X86_64
_PT_INTERP = 3
_START = (
    "import sys; sys.path[:] = {!a}\nimport rangeprof.session.launching.guest as g; g.start(**{!a})"
)


def check(executable: str) -> None:
    """Raises CannotMeasureError for one that the dynamic loader would load nothing into."""
    with open(executable, "rb") as file:
        header = file.read(64)
        if len(header) < 64 or not header.startswith(b"\x7fELF"):
            return
        name = Path(executable).name
        width, machine, table, size, count = struct.unpack("<4xc13xH12xQ14xHH6x", header)
        if (width, machine) != _X86_64:
            raise cannot("unhookable", f"{name} is a 32-bit program, or for another processor")
        file.seek(min(table, 1 << 32))
        if not any(file.read(size)[:4] == struct.pack("<I", _PT_INTERP) for _ in range(count)):
            raise cannot("unhookable", f"{name} is linked statically")
    status = os.stat(executable)
    owners = (0o4000, status.st_uid, os.getuid()), (0o2000, status.st_gid, os.getgid())
    if any(status.st_mode & bit and owner != own for bit, owner, own in owners):
        raise cannot("unhookable", f"{name} is set-user-ID or set-group-ID")


def _libpython() -> bytes:
    name = str(sysconfig.get_config_var("INSTSONAME"))
    shared = name if ".so" in name else f"libpython{sysconfig.get_config_var('LDVERSION')}.so.1.0"
    for folder in Path(sys.base_prefix, "lib"), Path(sysconfig.get_config_var("LIBDIR")):
        if (folder / shared).exists():
            break
    else:
        package = f"libpython{sysconfig.get_python_version()}"
        lack = f"this Python has no shared library, {shared} (on Debian, the package {package})"
        raise cannot("unhookable", lack)
    if missing := [n for n in preload.FUNCTIONS + preload.FLAGS if not hasattr(ct.pythonapi, n)]:
        raise cannot("unhookable", f"this Python lacks {missing[0]}")
    return bytes(folder / shared)


def environment(agents: dict[str, Any], pipe: int, held: ExitStack) -> dict[str, str]:
    """The program's. It reaches our files through /proc, and inherits none."""

    def shared(descriptor: int) -> str:
        held.callback(os.close, descriptor)
        return f"/proc/{os.getpid()}/fd/{descriptor}"

    ticket, issuer = os.pipe()
    os.write(issuer, b"1")
    os.close(issuer)
    stub = os.memfd_create("rangeprof")
    added = {"LD_PRELOAD": shared(stub), "PYTHONPATH": booting.FOLDER}
    guest = {"pipe": shared(os.dup(pipe)), "ticket": shared(ticket), "added": added}
    code = _START.format([ROOT, *filter(None, sys.path)], {"agents": agents, "guest": guest})
    os.write(stub, preload.library(_libpython(), code))
    found = booting.environment(agents=agents, guest=guest)
    found["LD_PRELOAD"] = ":".join(filter(None, [added["LD_PRELOAD"], found.get("LD_PRELOAD")]))
    given = Path("/proc/self/environ").read_bytes().split(b"\0")
    if found.get("LC_CTYPE") == "C.UTF-8" and not any(e.startswith(b"LC_CTYPE=") for e in given):
        del found["LC_CTYPE"]  # which Python adds where the locale is C
    return found
