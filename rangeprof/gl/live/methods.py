"""The methods of `rangeprof.range` while it is timed: machine code that CPython calls directly.

Written in Python, they cost several times what the driver's stamps do. They go through CPython's
stable interface alone, and hand every unusual case to the methods of markers.py.
"""

import ctypes as ct
from functools import cache

from ...model import markers
from . import tape

_IN_PYTHON = {name: vars(markers.range)[name] for name in ("__enter__", "__exit__")}
_METH_NOARGS, _METH_FASTCALL = 0x4, 0x80


class _PyMethodDef(ct.Structure):
    _fields_ = (
        ("name", ct.c_char_p),
        ("function", ct.c_size_t),
        ("flags", ct.c_int),
        ("doc", ct.c_char_p),
    )


@cache
def _in_machine_code() -> dict[str, object]:
    constants, labels = tape.constants(), tape.addresses()
    objects = {
        "py_none": None,
        "markers": vars(markers),
        "timer_key": "timer",
        "listener_key": "listener",
        "slow_enter": _IN_PYTHON["__enter__"],
        "slow_exit": _IN_PYTHON["__exit__"],
    }
    for field, value in objects.items():
        setattr(constants, field, id(value))
    constants.name_at = markers.range.__basicsize__ - ct.sizeof(ct.py_object)  # its one slot
    definitions = [
        _PyMethodDef(b"__enter__", labels["enter_range"], _METH_NOARGS),
        _PyMethodDef(b"__exit__", labels["exit_range"], _METH_FASTCALL),
    ]
    # A `with` holds on to its method, and may end as late as the interpreter does.
    ct.PYFUNCTYPE(None, ct.py_object)(constants.Py_IncRef)((objects, definitions))
    describe = ct.PYFUNCTYPE(ct.py_object, ct.py_object, ct.POINTER(_PyMethodDef))(
        ("PyDescr_NewMethod", ct.pythonapi)
    )
    return {each.name.decode(): describe(markers.range, each) for each in definitions}


def time_with(timer: "markers.Timer | None") -> None:
    markers.timer = timer
    for name, method in (_in_machine_code() if timer else _IN_PYTHON).items():
        setattr(markers.range, name, method)
