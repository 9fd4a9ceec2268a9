"""CUDA, through CUPTI, which sees the work of every library."""

from ..model.counters import PORTABLE

COUNTERS = (
    *("gpu_time_ns", "dispatches", "cs_invocations", "transfer_bytes", "device_util_pct"),
    *(name for name, counter in PORTABLE.items() if counter.source == "patched"),
)
