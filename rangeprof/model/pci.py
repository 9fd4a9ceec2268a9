"""The display controllers on the PCI bus, which Linux lists whether or not they have a driver."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_DEVICES = Path("/sys/bus/pci/devices")
_DISPLAY_CLASS = 0x03
_VENDORS = {0x10DE: "NVIDIA", 0x1002: "AMD", 0x8086: "Intel"}


class Card(NamedTuple):
    pci: str
    vendor: str
    model: str  # the vendor's and the device's numbers, as `lspci -n` gives them
    module: str | None  # the kernel's driver for it


def address(text: str) -> tuple[int, int, int] | None:
    """The domain, bus and device in `0000:01:00.0` or `01:00.0`."""
    found = re.fullmatch(r"(?:([\da-f]{1,8}):)?([\da-f]{1,2}):([\da-f]{1,2})\.\d", text.lower())
    return (int(found[1] or "0", 16), int(found[2], 16), int(found[3], 16)) if found else None


def cards() -> list[Card]:
    found = []
    for folder in sorted(_DEVICES.glob("*")):
        with suppress(OSError):  # unplugged since, or hidden by a sandbox
            kind, vendor, device = (
                int((folder / name).read_text(), 16) for name in ("class", "vendor", "device")
            )
            if kind >> 16 == _DISPLAY_CLASS:
                link = folder / "driver"
                module = link.resolve().name if link.exists() else None
                maker = _VENDORS.get(vendor, "unknown")
                found.append(Card(folder.name, maker, f"{vendor:04x}:{device:04x}", module))
    return found
