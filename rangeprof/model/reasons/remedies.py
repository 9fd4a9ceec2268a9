"""Remedies that several reasons share."""

REPORT = "Please report this, with the capture if you can share it."
STILL = "Times and pipeline statistics do not depend on it."
# How to move work to the NVIDIA GPU, by API, and for OpenGL that has fallen back to software.
TO_NVIDIA = {
    "software": "Unset LIBGL_ALWAYS_SOFTWARE, and under X or Xvfb run with "
    "__GLX_VENDOR_LIBRARY_NAME=nvidia. In a container, pass "
    "NVIDIA_DRIVER_CAPABILITIES=graphics,utility; on a server, install NVIDIA's OpenGL libraries.",
    "vulkan": "Run with WGPUPY_WGPU_ADAPTER_NAME=NVIDIA. In a container, also pass "
    "NVIDIA_DRIVER_CAPABILITIES=graphics,utility.",
    "opencl": "Run with PYOPENCL_CTX=NVIDIA, and have libnvidia-opencl.so.1 named in "
    "/etc/OpenCL/vendors/nvidia.icd.",
}
