"""Vulkan, OpenCL and CUDA."""

REASONS: dict[str, tuple[str, str]] = {}
