"""The CUDA adapter without a GPU: CUPTI's real layouts and names, and a stand-in for its calls."""

import ctypes as ct
import json
import re
import struct
from functools import cache
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from conftest import cli, software_only

from rangeprof.cuda import activity, cupti, names, nvtx
from rangeprof.cuda.adapter import Adapter
from rangeprof.engine.commands import Frame
from rangeprof.engine.framing import Framing
from rangeprof.engine.recorder import Recorder
from rangeprof.engine.rows import Rows
from rangeprof.model.errors import CannotMeasureError
from rangeprof.nvidia import nvperf

SIZES = {"uint8_t": 1, "uint16_t": 2, "uint64_t": 8, "int64_t": 8}


@cache
def header(name):
    return re.sub(
        r"(?s)/\*.*?\*/", "", (nvperf.folder().parent / f"include/cupti_{name}.h").read_text()
    )


def record(pattern, **values):
    """The newest such struct of the installed header, laid out from its declaration."""
    text = header("activity")
    end = list(re.finditer(rf"}} *CUpti_Activity{pattern}\d+;", text))[-1].start()
    body = text[text.index("{", text.rindex("typedef struct", 0, end)) + 1 : end]
    data = b""
    for kind, name in re.findall(
        r"([\w *]+?) ?(\w+);", re.sub(r"(?s)union {.*} cacheConfig", "uint8_t cache", body)
    ):
        size = 8 if "*" in kind else SIZES.get(kind.strip(), 4)
        data += bytes(-len(data) % size) + values.pop(name, 0).to_bytes(size, "little")
    assert not values
    return ct.create_string_buffer(data)


def kernel(name, correlation, start, end, _alive=[]):  # noqa: B006
    _alive.append(ct.create_string_buffer(name))
    shape = dict(
        gridX=2, gridY=3, gridZ=5, blockX=32, blockY=2, blockZ=1, name=ct.addressof(_alive[-1])
    )
    return record(
        "Kernel", kind=10, start=start, end=end, streamId=7, correlationId=correlation, **shape
    )


def test_records_are_read_as_the_header_declares_them():
    made = kernel(b"k", 9, 100, 200)
    assert activity.parse(ct.addressof(made)) == (
        9,
        7,
        100,
        200,
        b"k",
        {"dispatches": 1, "cs_invocations": 1920},
    )
    for pattern, kind in ("Memcpy", 1), ("Memset", 2), ("MemcpyPtoP", 22):
        made = record(
            pattern, kind=kind, bytes=1 << 33, start=5, end=6, streamId=3, correlationId=4
        )
        found = activity.parse(ct.addressof(made))
        assert (*found[:4], found.counts) == (4, 3, 5, 6, {"transfer_bytes": 1 << 33})


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        (b"cupy_fill", "cupy_fill"),
        (b"_ZN2at6native6kernelILi4ENS0_3addIfEEEEviT0_", "kernel<4, add<float>>"),
        (b"_ZN12_GLOBAL__N_14scanEPFviEi", "scan"),
        (b"_ZN8__main__6doubleB2v1B4cw51E5ArrayIfLi1EE", "double"),
        (b"_Znot_a_symbol", "_Znot_a_symbol"),
    ],
)
def test_kernel_names(symbol, name):
    assert names.kernel(symbol) == name


@pytest.fixture
def cuda(monkeypatch):
    """An adapter that is sampling, and the means to act as its driver."""
    library, driver = Mock(), Mock()
    numbers = {
        name: int(n) for name, n in re.findall(r"CBID_(cu\w+) += (\d+)", header("driver_cbid"))
    }
    for (
        function
    ) in "Subscribe EnableCallback EnableDomain ActivityRegisterCallbacks ActivityEnable".split():
        getattr(library, f"cupti{function}").return_value = 0
    monkeypatch.setattr(cupti, "callbacks", lambda domain: {n: name for name, n in numbers.items()})
    monkeypatch.setattr(cupti, "library", lambda: library)
    monkeypatch.setattr(
        ct, "CDLL", lambda name, load=ct.CDLL: driver if name == "libcuda.so.1" else load(name)
    )
    monkeypatch.setenv(nvtx.VARIABLE, "")
    cupti.driver.cache_clear()
    told, records = {}, []
    monkeypatch.setattr(
        activity.Activity,
        "records",
        lambda self: (activity.parse(ct.addressof(r)) for r in records),
    )
    outlet = SimpleNamespace(yields=False, tell=told.update)
    outlet.ask = outlet.window = lambda *args, **fields: True
    recorder = Recorder(outlet, Framing(None, None, True), "range", None, str)
    recorder.adapters.append(Adapter(recorder, []))
    callback = library.cuptiSubscribe.call_args.args[1]
    enabled = {each.args[3] for each in library.cuptiEnableCallback.call_args_list}

    def call(function, correlation, symbol=None, status=0):
        assert numbers[function] in enabled
        arguments = (ct.c_uint64 * 2)()
        for leaving in 0, 1:
            data = cupti.Call(
                leaving,
                None,
                ct.addressof(arguments),
                ct.pointer(ct.c_int(status)),
                symbol,
                1,
                1,
                0,
                correlation,
            )
            callback(None, cupti.DRIVER_API, numbers[function], ct.addressof(data))

    def mark(function, *words, result=0):
        held = ct.create_string_buffer(function), (ct.c_uint64 * 2)(*words), ct.c_uint64(result)
        data = (ct.c_uint64 * 3)(*map(ct.addressof, held))
        callback(None, cupti.NVTX, 0, ct.addressof(data))

    def rows():
        recorder.finish("exit")
        return Rows(Frame.from_json(json.loads(json.dumps(told["kept"][0]))), ["GPU"])

    yield SimpleNamespace(
        call=call, mark=mark, rows=rows, records=records, waits=driver.cuCtxSynchronize_v2
    )
    cupti.driver.cache_clear()


def test_a_graph_is_not_waited_for_while_it_is_captured_and_has_its_nodes_as_rows(cuda):
    cuda.call("cuStreamBeginCapture_v2", 1)
    cuda.call("cuLaunchKernel", 2, b"captured")
    cuda.waits.assert_not_called()
    cuda.call("cuStreamEndCapture", 3)
    cuda.call("cuLaunchKernelEx", 4, b"refused", status=1)
    cuda.call("cuGraphLaunch_ptsz", 5)
    cuda.call("cuLaunchKernel_ptsz", 6, b"stolen")
    cuda.records += [kernel(b"b", 5, 100, 200), kernel(b"a", 5, 150, 300)]
    rows = cuda.rows()
    assert [path for path, *_ in rows.listed()] == [
        (),
        ("graph",),
        ("graph", "a"),
        ("graph", "b"),
        ("stolen",),
    ]
    assert [rows.value(("graph", *node), "gpu_time_ns") for node in ("", "a", "b")] == [
        200,
        150,
        100,
    ]
    assert (rows.slots(("graph",)), rows.slots(("graph", "a")).code) == ([0], "inside-command")
    assert rows.value((), "gpu_time_ns").code == rows.value((), "dispatches").code == "no-record"


def test_nvtx_ranges_of_each_form(cuda):
    text, wide = ct.create_string_buffer(b"plain"), ct.create_unicode_buffer("wïde")
    registered = ct.create_string_buffer(struct.pack("<32xi4xQ", 3, 77))
    cuda.mark(b"nvtxDomainRegisterStringW", 5, ct.addressof(wide), result=77)
    cuda.mark(b"nvtxRangePop")  # a spare one
    cuda.mark(b"nvtxRangeStartA", ct.addressof(text), result=12)
    cuda.mark(b"nvtxDomainRangePushEx", 5, ct.addressof(registered))
    cuda.call("cuLaunchKernel", 1, b"one")
    cuda.mark(b"nvtxRangeEnd", 12)
    cuda.call("cuMemsetD8_v2", 2)
    cuda.mark(b"nvtxDomainRangePop", 5)
    cuda.call("cuMemcpyDtoHAsync_v2", 3)
    cuda.records += [
        kernel(b"one", 1, 1, 2),
        *(record("Memcpy", kind=1, correlationId=n) for n in (2, 3)),
    ]
    paths = [command.path for command in cuda.rows().commands]
    assert paths == [("plain", "wïde", "one"), ("wïde", "memset"), ("copy device to host",)]


@pytest.mark.parametrize(("status", "code"), [(39, "cupti-failed"), (35, "no-permission")])
def test_a_refusal_of_cuptis_has_its_own_words(status, code, monkeypatch):
    strings = ct.CDLL(cupti.path()).cuptiGetResultString
    library = SimpleNamespace(cuptiSubscribe=lambda: status, cuptiGetResultString=strings)
    monkeypatch.setattr(cupti, "library", lambda: library)
    with pytest.raises(CannotMeasureError, match="cuptiSubscribe") as raised:
        cupti.call("Subscribe")
    assert raised.value.reason.code == code


@software_only
def test_cuda_without_a_driver_says_so(script):
    run = cli("profile", "--api", "cuda", script("pass", bare=True))
    assert (run.returncode, "[no-nvidia-driver]" in run.stderr) == (3, True)
