"""The APIs by their names in results and options, with their titles."""

APIS = {
    "opengl": "OpenGL",
    "gles": "OpenGL ES",
    "vulkan": "Vulkan",
    "opencl": "OpenCL",
    "cuda": "CUDA",
    "direct3d": "Direct3D",
}
# What else people call them, in lower case and without spaces or dashes.
ALIASES = {
    alias: api
    for api, aliases in {
        "opengl": "gl",
        "gles": "es opengles gles2 gles3",
        "vulkan": "vk",
        "opencl": "cl",
        "direct3d": "d3d d3d11 d3d12 directx dx11 dx12 direct3d11 direct3d12",
    }.items()
    for alias in aliases.split()
}
