"""The figures of a whole device that can be sampled at any moment, while anything runs."""

from enum import IntFlag

from .counters import Counter

GAUGES = {
    row[0]: Counter(*row, "device")
    for row in [
        ("gpu_busy", "percent", "busy", "Time in which the GPU ran any work, of any process"),
        ("gpu_idle", "percent", "idle", "The rest of the time"),
        ("memory_busy", "percent", "memory busy", "Time in which video memory was read or written"),
        ("memory_used_bytes", "bytes", "memory", "Video memory that processes have allocated"),
        ("memory_free_bytes", "bytes", "memory free", "Video memory that is left"),
        ("sm_clock_mhz", "MHz", "clock", "The shader cores' clock"),
        ("memory_clock_mhz", "MHz", "memory clock", "The video memory's clock"),
        ("power_w", "W", "power", "The whole board's power"),
        ("temperature_c", "°C", "temperature", "The GPU's temperature"),
        ("throttle_reasons", "flags", "throttle", "What holds the clocks down"),
    ]
}
GROUPS = {
    "default": "gpu_busy memory_used_bytes sm_clock_mhz power_w temperature_c throttle_reasons",
    "memory": "memory_used_bytes memory_free_bytes memory_busy",
    "clocks": "sm_clock_mhz memory_clock_mhz",
    "power": "power_w",
    "temperature": "temperature_c",
    "throttle": "throttle_reasons",
}


class Throttle(IntFlag):
    """The bits of NVML's clock event reasons."""

    IDLE = 0x1
    APPLICATION_CLOCKS = 0x2
    POWER_CAP = 0x4
    HARDWARE_SLOWDOWN = 0x8
    SYNC_BOOST = 0x10
    THERMAL = 0x20
    HARDWARE_THERMAL = 0x40
    POWER_BRAKE = 0x80
    DISPLAY_CLOCKS = 0x100


def throttles(mask: float) -> list[str]:
    """In words."""
    known = [each for each in Throttle if each & int(mask) % 2**64]
    names = [str(each.name).lower().replace("_", " ") for each in known]
    return names + ["other"] * (sum(known) != mask)
