"""Which platform and device something runs on."""

from contextlib import suppress
from typing import Any


def describe(cl: Any, device: Any) -> dict[str, Any]:
    listed = devices(cl)
    found = {
        "api": "opencl",
        "renderer": device.name.strip(),
        "platform": device.platform.name.strip(),
        "vendor": device.vendor,
        "version": f"{device.version.split()[1]} (driver {device.driver_version})",
        "software": bool(device.type & cl.device_type.CPU),
        "uuid": None,
        "index": listed.index(device) if device in listed else None,  # a sub-device has none
    }
    if "cl_nv_device_attribute_query" in device.extensions:
        bus = f"{device.pci_domain_id_nv:04x}:{device.pci_bus_id_nv:02x}"
        found["pci"] = f"{bus}:{device.pci_slot_id_nv:02x}.0"
    return found


def devices(cl: Any) -> list[Any]:
    """Of every platform."""
    found = []
    for platform in cl.get_platforms():
        with suppress(cl.Error):  # how OpenCL says that it has none
            found += platform.get_devices()
    return found
