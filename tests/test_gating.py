"""Each cause that bars hardware counters gets its own reason, and no other is blamed."""

from types import SimpleNamespace

import fakes
import pynvml
import pytest
from conftest import software_only
from fakes import INTEL, NVIDIA, SOFTWARE

from rangeprof import CannotMeasureError, InputError
from rangeprof.engine.layout import Layout, Row
from rangeprof.gl.replay import egl, first_run
from rangeprof.model import pci
from rangeprof.nvidia import access, device, nvperf, selftest, source, watchdog
from rangeprof.report import summary
from rangeprof.session.replaying.replay import Replay

SYS_ADMIN, PERFMON = 1 << 21, 1 << 38
NO_LIBRARY = pynvml.NVML_ERROR_LIBRARY_NOT_FOUND


def codes(found):
    return [why.code for why in found]


@pytest.fixture
def nvidia(monkeypatch, tmp_path):
    def install(cards=(), **facts):
        for place, (vendor, module) in enumerate(cards):
            (folder := tmp_path / f"0000:0{place}:00.0").mkdir()
            for name, value in ("class", 0x030000), ("vendor", vendor), ("device", 0x2684):
                (folder / name).write_text(f"{value:#x}\n")
            if module:
                (tmp_path / module).mkdir()
                (folder / "driver").symlink_to(tmp_path / module)
        monkeypatch.setattr(pci, "_DEVICES", tmp_path)
        return fakes.nvidia(monkeypatch.setattr, **facts)

    return install


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({"failure": NO_LIBRARY}, "no-nvidia-driver"),
        ({"failure": pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH}, "driver-mismatch"),
        ({"statuses": {"EGL_LoadDriver": 10}}, "no-nvidia-driver"),
        ({"statuses": {"IsGpuSupported": 15}}, "old-driver"),
        ({"statuses": {"InitializeTarget": 1}, "driver": "535.54.03"}, "old-driver"),
        ({"statuses": {"IsGpuSupported": 2}}, "sampler-failed"),
        ({"statuses": {"BeginSession_V2": 17}, "admin_only": 1}, "no-permission"),
        ({"statuses": {"BeginSession_V2": 25}, "admin_only": 1}, "no-permission"),
        ({"statuses": {"IsGpuSupported": 24}}, "vgpu"),
        ({"levels": {"supported": 0}}, "profiling-disabled"),
        ({"levels": {"architecture": 1}}, "unsupported-architecture"),
        ({"statuses": {"Device_GetNames": 1}, "architecture": 4}, "unsupported-architecture"),
        ({"levels": {"vgpu": 2}}, "vgpu"),
        ({"levels": {"sli": 1}}, "sli"),
        ({"levels": {"cmp": 1}}, "mining-gpu"),
        ({"levels": {"confidential": 1}}, "confidential-compute"),
        ({"levels": {"wsl": 1}}, "wsl"),
        ({"mig": 1}, "mig"),
        # Where two hold, both are given.
        (
            {"levels": {"architecture": 1}, "admin_only": 1},
            "unsupported-architecture no-permission",
        ),
        ({"levels": {"sli": 1, "wsl": 1}}, "sli wsl"),
        ({"levels": {"sli": 1}, "admin_only": 1, "capabilities": SYS_ADMIN}, "sli"),
        ({"levels": {"sli": 1}, "admin_only": 1, "capabilities": PERFMON}, "sli"),
        (
            {
                "statuses": {"EGL_LoadDriver": 15},
                "admin_only": 1,
                "capabilities": PERFMON,
                "driver": "550.1",
            },
            "old-driver no-permission",
        ),
    ],
)
def test_an_nvidia_gpu_that_refuses(facts, expected, nvidia):
    nvidia(**facts)
    assert codes(access.find(NVIDIA)) == expected.split()


def test_a_restriction_that_lets_this_process_in_is_no_cause(nvidia):
    calls = nvidia(admin_only=1)
    assert access.find(NVIDIA).chip == "AD102"
    assert calls[-1].endswith("EndSession")


@pytest.mark.parametrize(
    ("context", "facts", "expected", "remedy"),
    [
        (SOFTWARE, {"failure": NO_LIBRARY}, "software-renderer", "need an NVIDIA GPU"),
        (INTEL, {"failure": NO_LIBRARY, "cards": [(0x8086, "i915")]}, "unsupported-vendor", "need"),
        (INTEL, {}, "other-gpu", "__NV_PRIME_RENDER_OFFLOAD=1"),
        (INTEL, {"admin_only": 1}, "other-gpu no-permission", "PRIME"),
        (SOFTWARE, {}, "other-gpu", "NVIDIA_DRIVER_CAPABILITIES=graphics"),
        (SOFTWARE | {"api": "opencl"}, {}, "other-gpu", "PYOPENCL_CTX"),
        (
            SOFTWARE,
            {"failure": NO_LIBRARY, "cards": [(0x10DE, "nvidia")]},
            "no-nvidia-driver",
            "--gpus",
        ),
        (
            INTEL,
            {"failure": NO_LIBRARY, "cards": [(0x10DE, "nouveau")]},
            "no-nvidia-module",
            "install",
        ),
        (NVIDIA | {"uuid": "12" * 16}, {}, "unmatched-gpu", "nvidia-smi"),
        (NVIDIA | {"uuid": None}, {}, "unmatched-gpu", "nvidia-smi"),
    ],
)
def test_a_context_on_another_device(context, facts, expected, remedy, nvidia):
    nvidia(**facts)
    found = access.find(context)
    assert (codes(found), remedy in found[0].remedy) == (expected.split(), True)
    elsewhere = found[0].code in ("other-gpu", "no-nvidia-driver", "no-nvidia-module")
    assert access.misplaced(context) == (found[0] if elsewhere else None)


def test_counters_come_from_the_gpu_that_the_context_is_on(nvidia):
    nvidia()
    assert access.find(NVIDIA).device == 0  # NVML's second
    assert access.find(NVIDIA | {"uuid": "ef" * 16}).device == 1
    assert access.find(NVIDIA | {"uuid": None, "pci": "0000:01:00.0"}).device == 1
    assert [access.uuid_at(at) for at in ("07:00.0", "09:00.0", "RTX")] == [fakes.UUID, None, None]


def test_a_device_is_chosen_by_number_name_or_uuid(monkeypatch):
    devices = [INTEL, NVIDIA | {"renderer": "RTX 4090"}, NVIDIA | {"uuid": "ef" * 16}]
    current = []
    fake = SimpleNamespace(
        address=None,
        handles=lambda *args, **options: devices,
        is_software=lambda each: False,
        make_current=lambda each, *args: not current.append(each),
    )
    monkeypatch.setattr(egl, "_Egl", lambda: fake)
    monkeypatch.setattr(egl, "identify", lambda gl: current[-1])

    def chosen(choice):
        return devices.index(egl.open_context(devices[2], None, choice, strict=True)[1])

    uuid = "GPU-EFEFEFEF-efef-efef-efef-efefefefefef"
    assert list(map(chosen, [None, "0", "intel", "4090", uuid])) == [2, 0, 0, 1, 2]
    with pytest.raises(InputError, match="1: RTX 4090; 2: RTX"):
        chosen("3")


@software_only
def test_the_wrong_gpu_is_said_first(nvidia, saved):
    nvidia()
    opened = Replay(lambda: None).open(str(saved), "range", None, None)
    first = summary.heading(opened.device, opened.frame, {})[0]
    assert first.startswith("WRONG GPU: the work runs on llvmpipe")
    assert "[other-gpu]" in first
    assert opened.warnings == [first.removeprefix("WRONG GPU: ")]


@pytest.mark.parametrize(
    ("display", "seconds", "warned"), [(1, 9, True), (0, 9, False), (1, 0, False)]
)
def test_a_long_range_on_a_gpu_with_a_display(display, seconds, warned, nvidia, saved, monkeypatch):
    nvidia(display=display)
    ticks = iter([0, 0, 0, seconds])  # each range reads the clock as it starts and as it ends
    clock = SimpleNamespace(monotonic=lambda: next(ticks, seconds))
    monkeypatch.setattr(first_run, "time", clock)
    monkeypatch.setattr(Replay, "gpu", device.gpus()[0])
    warnings = Replay(lambda: None).open(str(saved), "range", None, None).warnings
    found = [each for each in warnings if "[display-watchdog]" in each]
    assert found == [watchdog.warning(Replay.gpu, "outer", 9)] * warned
    assert all('Option "Interactive" "0"` in the Device section' in each for each in found)


def test_without_the_counter_library(nvidia, monkeypatch):
    nvidia()
    monkeypatch.setattr(access, "call", nvperf.call)
    monkeypatch.setattr(nvperf, "_FILE", "absent.so")
    monkeypatch.setattr(nvperf, "library", nvperf.library.__wrapped__)
    assert codes(access.find(NVIDIA)) == ["no-counter-library"]


@software_only
def test_the_real_libraries_without_a_driver():
    assert codes(access.find(NVIDIA)) == ["no-nvidia-driver"]
    with pytest.raises(nvperf.NvperfError) as raised:
        access._locate(None, "EGL")
    assert nvperf.explain(raised.value).code == "no-nvidia-driver"


@pytest.mark.parametrize(("status", "code"), [(20, "counters-busy"), (17, "no-permission")])
def test_a_session_that_is_refused(status, code, nvidia):
    calls = nvidia(statuses={"BeginSession_V2": status})
    assert codes(selftest.hardware(NVIDIA, lambda: None, 64)) == [code]
    assert not any(call.endswith("EndSession") for call in calls)  # it is someone else's


@pytest.mark.parametrize("fault", [KeyboardInterrupt, SystemExit, CannotMeasureError(None)])
def test_the_sampler_is_released_whatever_ends_a_pass(fault, nvidia):
    def run(at_boundary):
        raise fault

    calls, layout = nvidia(), Layout([Row((), "frame", [(0, 1)])], [0])
    hardware = access.source(
        NVIDIA,
        SimpleNamespace(layout=layout, restore=lambda: None, occupy=lambda seconds: None, run=run),
    )
    with pytest.raises((KeyboardInterrupt, SystemExit, CannotMeasureError)):
        hardware.collect(hardware.plan(["instructions"], 1)[0], None)
    assert [call.rpartition("_")[2] for call in calls[-2:]] == ["StopSampling", "EndSession"]


def test_a_counter_that_miscounts_a_known_workload(nvidia, monkeypatch):
    nvidia()
    zero = SimpleNamespace(samples={"compute_threads": {(0, 0): 0}})
    monkeypatch.setattr(source.HardwareSource, "collect", lambda *args: zero)
    assert codes(selftest.hardware(NVIDIA, lambda: None, 64)) == ["failed-self-check"]
    assert selftest.hardware(NVIDIA, lambda: None, 0) == []
