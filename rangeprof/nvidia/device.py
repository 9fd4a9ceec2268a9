"""NVIDIA's GPUs as their driver describes them, through NVML."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pynvml

from ..model import pci
from ..model.errors import cannot

_ARCHITECTURES = dict(
    enumerate("Kepler Maxwell Pascal Volta Turing Ampere Ada Hopper Blackwell".split(), 2)
)


def _optional(query: Callable[..., Any], *args: object) -> Any:
    """None where this GPU or driver has no answer."""
    with suppress(pynvml.NVMLError):
        return query(*args)


def _start() -> None:
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError as error:
        if error.value == pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH:
            raise cannot("driver-mismatch") from error
        raise cannot("no-nvidia-driver", error) from error


def gpus() -> list["Gpu"]:
    """Those that this process may use. Raises CannotMeasureError without a working driver."""
    _start()
    indices = range(_optional(pynvml.nvmlDeviceGetCount) or 0)
    handles = (_optional(pynvml.nvmlDeviceGetHandleByIndex, index) for index in indices)
    return [Gpu(handle) for handle in handles if handle is not None]


def present() -> bool:
    """Whether NVIDIA's driver manages a GPU on this machine."""
    try:
        pynvml.nvmlInit()
        return bool(pynvml.nvmlDeviceGetCount())
    except pynvml.NVMLError:
        return False


def matching(device: dict[str, Any]) -> "Gpu | None":
    """The GPU with a context's `uuid` or else its `pci` address; never a guess among several."""
    _start()
    handle = None
    for prefix in ("GPU", "MIG") if device.get("uuid") else ():
        name = f"{prefix}-{uuid.UUID(device['uuid'])}"
        if handle := _optional(pynvml.nvmlDeviceGetHandleByUUID, name):
            whole = _optional(pynvml.nvmlDeviceGetDeviceHandleFromMigDeviceHandle, handle)
            return Gpu(whole or handle)
    if address := pci.address(device.get("pci") or ""):
        return next((gpu for gpu in gpus() if gpu.address == address), None)
    return only[0] if not device.get("uuid") and len(only := gpus()) == 1 else None


class Gpu:
    def __init__(self, handle: Any) -> None:
        self.handle = handle
        self.name: str = pynvml.nvmlDeviceGetName(handle)
        self.driver: str = pynvml.nvmlSystemGetDriverVersion()
        self._bus = _optional(pynvml.nvmlDeviceGetPciInfo, handle)
        self.address = self._bus and (self._bus.domain, self._bus.bus, self._bus.device)
        self._most: dict[str, int | None] = {}

    @property
    def uuid(self) -> str:
        """As the graphics APIs give it."""
        return uuid.UUID(pynvml.nvmlDeviceGetUUID(self.handle).removeprefix("GPU-")).hex

    @property
    def architecture(self) -> str | None:
        return _ARCHITECTURES.get(_optional(pynvml.nvmlDeviceGetArchitecture, self.handle))

    @property
    def is_split(self) -> bool:
        """With MIG."""
        return bool((_optional(pynvml.nvmlDeviceGetMigMode, self.handle) or [0])[0])

    @property
    def has_display(self) -> bool:
        return bool(_optional(pynvml.nvmlDeviceGetDisplayActive, self.handle))

    def _clocks(self, query: Any, suffix: str) -> dict[str, int | None]:
        domains = {"sm": pynvml.NVML_CLOCK_SM, "memory": pynvml.NVML_CLOCK_MEM}
        return {f"{p}_{suffix}": _optional(query, self.handle, d) for p, d in domains.items()}

    def clocks(self) -> dict[str, int | None]:
        # The maximum is slow to ask for.
        self._most = self._most or self._clocks(pynvml.nvmlDeviceGetMaxClockInfo, "max_mhz")
        return self._clocks(pynvml.nvmlDeviceGetClockInfo, "mhz") | self._most

    def at_full_clock(self) -> bool:
        now = self.clocks()
        return all(
            (now[f"{part}_mhz"] or 0) >= 0.98 * (now[f"{part}_max_mhz"] or float("inf"))
            for part in ("sm", "memory")
        )

    def describe(self) -> dict[str, Any]:
        return {"gpu": self.name, "driver": self.driver, "pci": self._bus and self._bus.busId}
