"""Stand-ins for the drivers, and the faults, that a machine without a GPU cannot provide."""

import ctypes as ct
import os
import signal
import sys
import time
from multiprocessing.connection import Connection
from pathlib import Path
from types import SimpleNamespace

UUID = "ab" * 16
NVIDIA = {"api": "opengl", "renderer": "RTX", "vendor": "NVIDIA Corporation", "software": False}
INTEL = NVIDIA | {"renderer": "Mesa Intel(R) Xe", "vendor": "Intel", "uuid": "cd" * 16}
SOFTWARE = NVIDIA | {"renderer": "llvmpipe", "vendor": "Mesa", "software": True}
NVIDIA["uuid"] = UUID


def environment(code):
    """In which every Python process first runs this code, with this module's names."""
    tests = Path(__file__).parent
    folders = tests / "faulty", tests, tests.parent, os.environ["PYTHONPATH"]
    return os.environ | {"FAULTS": code, "PYTHONPATH": os.pathsep.join(map(str, folders))}


def _file(text):
    return SimpleNamespace(read_text=lambda: text)


def nvidia(patch=setattr, *, statuses=(), levels=(), admin_only=0, capabilities=0, **facts):
    """Two GPUs, which NVML and the counter library list in opposite orders. Gives the calls made."""
    import pynvml

    from rangeprof.nvidia import access, nvperf, sampler

    usual = {"failure": 0, "driver": "580.1", "architecture": 8, "mig": 0, "display": 0}
    facts, calls = SimpleNamespace(**usual | facts), []
    uuids = {
        1: f"GPU-{'ef' * 4}-efef-efef-efef-{'ef' * 6}",
        7: f"GPU-{'ab' * 4}-abab-abab-abab-{'ab' * 6}",
    }

    def refuse(*args, code=pynvml.NVML_ERROR_NOT_FOUND):
        raise pynvml.NVMLError(code)

    for name, answer in {
        "Init": lambda: facts.failure and refuse(code=facts.failure),
        "SystemGetDriverVersion": lambda: facts.driver,
        "DeviceGetCount": lambda: 2,
        "DeviceGetHandleByIndex": list(uuids).__getitem__,
        "DeviceGetHandleByUUID": lambda u: {v: k for k, v in uuids.items()}.get(u) or refuse(),
        "DeviceGetDeviceHandleFromMigDeviceHandle": refuse,
        "DeviceGetUUID": uuids.get,
        "DeviceGetName": lambda bus: "NVIDIA RTX",
        "DeviceGetPciInfo": lambda bus: SimpleNamespace(
            domain=0, bus=bus, device=0, busId=f"00000000:0{bus}:00.0"
        ),
        "DeviceGetArchitecture": lambda bus: facts.architecture,
        "DeviceGetMigMode": lambda bus: [facts.mig, 0],
        "DeviceGetDisplayActive": lambda bus: facts.display,
    }.items():
        patch(pynvml, f"nvml{name}", answer)

    def call(function, **values):
        calls.append(function)
        if status := dict(statuses).get(function.rpartition("PeriodicSampler_")[2]):
            raise nvperf.NvperfError(function, status)
        if function == "Device_GetPciBusIds":
            values["ids"][0].bus, values["ids"][1].bus = 7, 1
        fine = dict(
            architecture=2, sli=2, vgpu=4, confidential=2, cmp=2, wsl=3, supported=not levels
        )
        return SimpleNamespace(count=2, chip=b"AD102", partition=0, **fine | dict(levels))

    for module in access, sampler:
        patch(module, "call", call)
    patch(access, "_PARAMETERS", _file(f"Mobile: 1\nRmProfilingAdminOnly: {admin_only}\n"))
    patch(access, "_STATUS", _file(f"CapPrm:\t0\nCapEff:\t{capabilities:016x}\n"))
    return calls


def in_process(name):
    return any(f"{name}:serve" in word for word in sys.orig_argv)


def intercept(name, handler, _alive=[]):  # noqa: B006
    """In a replay, `handler(real, *args)` takes the place of one of the driver's functions."""
    if not in_process("worker") and not in_process("probe"):
        return
    from rangeprof.gl.replay.egl import _Egl
    from rangeprof.gl.table.commands import command

    def address(egl, wanted, real=_Egl.address):
        if wanted != name:
            return real(egl, wanted)
        prototype = command(name).prototype
        _alive.append(prototype(lambda *args: handler(prototype(real(egl, name)), *args)))
        return ct.cast(_alive[-1], ct.c_void_p).value

    _Egl.address = address


def at_replays(tally, action, *numbers):
    """Act in the range "outer" of the scene "counts", in these replays of it, counted from 1."""

    def draw(real, *args):
        with open(tally, "a") as file:
            print(os.getpid(), file=file)
        if len(Path(tally).read_text().split()) in numbers:
            action()
        real(*args)

    intercept("glDrawArraysInstanced", draw)


def crash():
    os.kill(os.getpid(), signal.SIGKILL)


def hang():
    os.kill(os.getpid(), signal.SIGSTOP)


def signal_parent(number):
    def act():
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # Python's handler cannot end a callback
        os.kill(os.getppid(), number)
        time.sleep(60)

    return act


def outrun_parent():
    """The first time it stops the parent, and the second time it wakes it with Ctrl-C."""
    stopped = []

    def act():
        if not stopped:
            stopped.append(os.kill(os.getppid(), signal.SIGSTOP))
            return
        os.kill(os.getppid(), signal.SIGINT)
        signal_parent(signal.SIGCONT)()

    return act


def mid_message():
    """The first time it pauses the parent after its next read, and the second time sends Ctrl-C."""
    pause, read = Path(os.environ["TMPDIR"]).with_name("pause"), Connection._recv
    Connection._recv = lambda *args: (read(*args), time.sleep(60 * pause.exists()))[0]
    return lambda: signal_parent(signal.SIGINT)() if pause.exists() else pause.touch()


def reset():
    """Gives the action, after which the driver reports the reset."""
    guilty = []
    intercept("glGetGraphicsResetStatus", lambda real: 0x8253 if guilty else real())
    return lambda: guilty.append(True)


def deadly_counter(deadly):
    """Hardware counters that all read 7, but for one that ends the process in its second pass."""
    if not in_process("worker"):
        return
    import numpy as np

    from rangeprof.engine.interfaces import Collected, Job
    from rangeprof.model.counters import PORTABLE
    from rangeprof.nvidia import access

    def source(device, workload, keep):
        def collect(job, tick):
            tick()
            if deadly in job.counters:
                crash()
            return Collected(
                {c: np.full((len(workload.layout.rows), 1), 7.0) for c in job.counters}
            )

        def plan(counters, repeat):
            return [Job("hardware", tuple(counters), 2, 1)]

        return SimpleNamespace(probe=PORTABLE.get, plan=plan, collect=collect)

    access.source = source


def other_system(name):
    """Windows or macOS, as far as Python's own library shows it."""
    import multiprocessing.connection  # noqa: F401
    import platform
    import subprocess  # noqa: F401

    import pynvml

    platform.system, platform.platform = lambda: name, lambda: f"{name}-11"
    platform.libc_ver = lambda: ("", "")
    for module in "fcntl", "termios", "resource", "pty":
        sys.modules[module] = None
    for gone in "SIGHUP", "SIGPIPE", "SIGKILL":
        delattr(signal, gone)
    for gone in "killpg", "fork", "sched_getaffinity", "memfd_create":
        delattr(os, gone)
    nvidia(failure=pynvml.NVML_ERROR_LIBRARY_NOT_FOUND)
