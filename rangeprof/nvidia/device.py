"""Finding the GPU that a context is on, and saying why its counters cannot be read."""

import ctypes as ct
import uuid
from contextlib import suppress
from typing import Any

import pynvml

from ..model.reasons import Reason, reason
from .nvperf import LibraryError, NvperfError, call

NvmlError: type[Exception] = pynvml.NVMLError
_STATUSES = {
    10: "no-nvidia-driver",
    14: "unsupported-architecture",
    15: "old-driver",
    17: "no-permission",
    20: "counters-busy",
    24: "vgpu",
    25: "profiling-disabled",
}
# Fields of IsGpuSupported, and their levels that mean "no".
_LEVELS = {
    "architecture": ("unsupported-architecture", {1}),
    "sli": ("sli", {1}),
    "vgpu": ("vgpu", {1, 2}),
    "confidential": ("confidential-compute", {1}),
    "cmp": ("mining-gpu", {1}),
    "wsl": ("wsl", {1}),
}


class _PciId(ct.Structure):
    _fields_ = (("domain", ct.c_uint32), ("bus", ct.c_uint16), ("device", ct.c_uint16))


def explain(error: Exception) -> Reason:
    if isinstance(error, LibraryError):
        return reason("no-counter-library", error)
    return reason(_STATUSES.get(getattr(error, "status", 0), "sampler-failed"), error)


def present() -> bool:
    """Whether NVIDIA's driver manages a GPU on this machine."""
    try:
        pynvml.nvmlInit()
        return bool(pynvml.nvmlDeviceGetCount())
    except pynvml.NVMLError:
        return False


class Gpu:
    """One GPU, by the UUID that its graphics API reports. Raises NVMLError if there is none."""

    def __init__(self, device_uuid: str) -> None:
        pynvml.nvmlInit()
        self._handle = pynvml.nvmlDeviceGetHandleByUUID(f"GPU-{uuid.UUID(device_uuid)}")
        self._pci = pynvml.nvmlDeviceGetPciInfo(self._handle)
        self._most = self._clocks(pynvml.nvmlDeviceGetMaxClockInfo, "max_mhz")  # a slow query

    def _clocks(self, query: Any, suffix: str) -> dict[str, int | None]:
        found: dict[str, int | None] = {}
        for part, domain in ("sm", pynvml.NVML_CLOCK_SM), ("memory", pynvml.NVML_CLOCK_MEM):
            found[f"{part}_{suffix}"] = None
            with suppress(pynvml.NVMLError):
                found[f"{part}_{suffix}"] = query(self._handle, domain)
        return found

    def clocks(self) -> dict[str, int | None]:
        return self._clocks(pynvml.nvmlDeviceGetClockInfo, "mhz") | self._most

    def at_full_clock(self) -> bool:
        now = self.clocks()
        return all(
            (now[f"{part}_mhz"] or 0) >= 0.98 * (now[f"{part}_max_mhz"] or float("inf"))
            for part in ("sm", "memory")
        )

    def describe(self) -> dict[str, Any]:
        return {
            "gpu": pynvml.nvmlDeviceGetName(self._handle),
            "driver": pynvml.nvmlSystemGetDriverVersion(),
            "pci": self._pci.busId,
        }

    def sampler(self) -> tuple[int, str] | Reason:
        """The counter library's index for this GPU and its chip, or why it cannot be sampled."""
        try:
            for step in ("InitializeHost", "InitializeTarget", "EGL_LoadDriver"):
                call(step)
            ids = (_PciId * call("GetDeviceCount").count)()
            call("Device_GetPciBusIds", ids=ids, count=len(ids))
            places = [(each.domain, each.bus, each.device) for each in ids]
            place = self._pci.domain, self._pci.bus, self._pci.device
            if place not in places:
                return reason("sampler-failed", f"it lists no GPU at {self._pci.busId}")
            index = places.index(place)
            chip = (call("Device_GetNames", device=index).chip or b"").decode()
            support = call("GPU_PeriodicSampler_IsGpuSupported", device=index)
            for field, (code, refused) in _LEVELS.items():
                if getattr(support, field) in refused:
                    return reason(code, chip)
            if call("Device_GetMigAttributes", device=index).partition:
                return reason("mig", chip)
            return (index, chip) if support.supported else reason("profiling-disabled", chip)
        except (LibraryError, NvperfError) as error:
            return explain(error)
