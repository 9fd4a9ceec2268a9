"""Vulkan, OpenCL and CUDA programs, which are run again for each pass."""
