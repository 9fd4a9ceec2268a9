"""OpenCL, through pyopencl."""

COUNTERS = "gpu_time_ns", "dispatches", "cs_invocations", "transfer_bytes", "device_util_pct"
