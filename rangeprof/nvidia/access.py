"""From a context to the counters of the GPU that it is on, or to every cause that bars them."""

import ctypes as ct
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..model import pci
from ..model.errors import CannotMeasureError
from ..model.reasons import Reason, reason
from ..model.reasons.remedies import TO_NVIDIA
from . import device as nvml
from . import sampler
from .nvperf import LibraryError, NvperfError, call, explain

if TYPE_CHECKING:
    from ..engine.interfaces import Keep, Source, Workload

Device = dict[str, Any]  # a context's `api`, `renderer`, `vendor`, `software`, and `uuid` or `pci`
_PARAMETERS, _STATUS = Path("/proc/driver/nvidia/params"), Path("/proc/self/status")
_CAP_SYS_ADMIN, _CAP_PERFMON = 1 << 21, 1 << 38
_FIRST_WITH_PERFMON, _FIRST_FOR_LIBRARY = 565, 580
_BEFORE_TURING = "Kepler", "Maxwell", "Pascal", "Volta"
_VAGUE = "sampler-failed", "profiling-disabled"
# Fields of IsGpuSupported, and their levels that mean "no".
_LEVELS = {
    "architecture": ("unsupported-architecture", {1}),
    "sli": ("sli", {1}),
    "vgpu": ("vgpu", {1, 2}),
    "confidential": ("confidential-compute", {1}),
    "cmp": ("mining-gpu", {1}),
    "wsl": ("wsl", {1}),
}


class Access(NamedTuple):
    device: int  # the counter library's index
    chip: str
    gpu: nvml.Gpu


class _PciId(ct.Structure):
    _fields_ = (("domain", ct.c_uint32), ("bus", ct.c_uint16), ("device", ct.c_uint16))


def _is_nvidia(device: Device) -> bool:
    return "NVIDIA" in f"{device.get('vendor')} {device['renderer']}" and not device["software"]


def gpu_of(device: Device) -> nvml.Gpu | None:
    """The NVIDIA GPU that a context is on, if it is on one."""
    with suppress(CannotMeasureError):
        return nvml.matching(device) if _is_nvidia(device) else None
    return None


def uuid_at(address: str) -> str | None:
    """Of the NVIDIA GPU at a PCI address, if this is one and there is one."""
    with suppress(CannotMeasureError):
        if pci.address(address) and (gpu := nvml.matching({"pci": address})):
            return gpu.uuid
    return None


def driverless(failure: Reason) -> Reason | None:
    """Why NVIDIA's driver cannot be reached, if the machine has a GPU that needs it."""
    cards = [card for card in pci.cards() if card.vendor == "NVIDIA"]
    if cards and all(card.module != "nvidia" for card in cards):
        return reason("no-nvidia-module", f"{cards[0].pci} has {cards[0].module or 'none'}")
    return failure if cards or failure.code == "driver-mismatch" else None


def misplaced(device: Device) -> Reason | None:
    """Why a context is not on the machine's NVIDIA GPU, if there is one and it is not."""
    if _is_nvidia(device):
        return None
    try:
        present = nvml.gpus()
    except CannotMeasureError as error:
        return driverless(error.reason)
    if not present:
        return None
    kind = device["api"] if device["api"] in TO_NVIDIA else "software" * device["software"]
    why = reason("other-gpu", f"{device['renderer']}, not on this machine's {present[0].name}")
    return why._replace(remedy=TO_NVIDIA.get(kind, why.remedy))


def find(device: Device, loader: str = "EGL") -> Access | list[Reason]:
    """`loader` is the driver through which the library reaches the GPU: "EGL" or "CUDA"."""
    if not _is_nvidia(device):
        code = "software-renderer" if device["software"] else "unsupported-vendor"
        why = misplaced(device) or reason(code, device["renderer"])
        return [why, *(_evident(nvml.gpus()[0]) if why.code == "other-gpu" else [])]
    try:
        gpu = nvml.matching(device)
    except CannotMeasureError as error:
        return [error.reason]
    return of(gpu, loader) if gpu else [reason("unmatched-gpu", device["renderer"])]


def of(gpu: nvml.Gpu, loader: str = "EGL") -> Access | list[Reason]:
    """The library names one obstacle, often vaguely. The driver's own state shows the others."""
    evident = _evident(gpu)
    try:
        found = _ask_library(gpu, loader)
        if isinstance(found, Access) and all(why.code == "no-permission" for why in evident):
            if evident:  # only a session shows whether that really shuts this process out
                with sampler.session(found.device, 1 << 20):
                    pass
            return found
    except (LibraryError, NvperfError) as error:
        found = [explain(error)]
    causes = [*(found if isinstance(found, list) else []), *evident]
    if _major(gpu) < _FIRST_FOR_LIBRARY and causes[0].code in ("sampler-failed", "old-driver"):
        causes[0] = reason("old-driver", gpu.driver)
    named = [why for why in causes if why.code not in _VAGUE] or causes
    # No remedy for the others helps an old GPU, so that comes first.
    named.sort(key=lambda why: why.code != "unsupported-architecture")
    return list({why.code: why for why in named}.values())


def _evident(gpu: nvml.Gpu) -> list[Reason]:
    signs = {
        reason("unsupported-architecture", gpu.name): gpu.architecture in _BEFORE_TURING,
        reason("mig", gpu.name): gpu.is_split,
        reason("no-permission", "RmProfilingAdminOnly is 1"): _restricted(gpu),
    }
    return [why for why, holds in signs.items() if holds]


def _major(gpu: nvml.Gpu) -> int:
    return int(gpu.driver.partition(".")[0])


def _restricted(gpu: nvml.Gpu) -> bool:
    """Whether the driver keeps its counters for administrators, and this process is none."""
    with suppress(OSError):
        if re.search(r"(?m)^RmProfilingAdminOnly: 1$", _PARAMETERS.read_text()):
            held = int(_STATUS.read_text().partition("CapEff:")[2].split()[0], 16)
            return not held & (_CAP_SYS_ADMIN | _CAP_PERFMON * (_major(gpu) >= _FIRST_WITH_PERFMON))
    return False


def chip_of(gpu: nvml.Gpu) -> str | None:
    """Its chip's name, whether or not it may be sampled."""
    for loader in "EGL", "CUDA":
        with suppress(LibraryError, NvperfError):
            return (_locate(gpu, loader) or (0, None))[1]
    return None


def _locate(gpu: nvml.Gpu, loader: str) -> tuple[int, str] | None:
    """The library's index for a GPU, which is not NVML's, and its chip."""
    for step in ("InitializeHost", "InitializeTarget", f"{loader}_LoadDriver"):
        call(step)
    ids = (_PciId * call("GetDeviceCount").count)()
    call("Device_GetPciBusIds", ids=ids, count=len(ids))
    for index, each in enumerate(ids):
        if (each.domain, each.bus, each.device) == gpu.address:
            return index, (call("Device_GetNames", device=index).chip or b"").decode()
    return None


def _ask_library(gpu: nvml.Gpu, loader: str) -> Access | list[Reason]:
    if not (located := _locate(gpu, loader)):
        return [reason("sampler-failed", f"it lists no GPU at {gpu.describe()['pci']}")]
    index, chip = located
    support = call("GPU_PeriodicSampler_IsGpuSupported", device=index)
    codes = [code for field, (code, no) in _LEVELS.items() if getattr(support, field) in no]
    if not codes and call("Device_GetMigAttributes", device=index).partition:
        codes = ["mig"]
    if codes or not support.supported:
        return [reason(code, chip or gpu.name) for code in codes or ["profiling-disabled"]]
    return Access(index, chip, gpu)


def source(
    device: Device, workload: "Workload", loader: str = "EGL", keep: "Keep | None" = None
) -> "Source":
    """The hardware counters of a context, or a source that gives the first cause for each."""
    from ..engine.interfaces import Absent
    from .catalogue import catalogue
    from .source import HardwareSource

    found = find(device, loader)
    if isinstance(found, list):
        return Absent(*found)
    return HardwareSource(found.device, catalogue(found.chip), workload, keep)
