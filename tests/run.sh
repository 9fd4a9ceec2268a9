#!/usr/bin/env bash
# Sets up a Debian or Ubuntu machine and runs the tests. Arguments go to pytest.
packages="gcc libc6-dev git xvfb libopengl0 libgles2 libglu1-mesa libfontconfig1 fonts-dejavu-core
  mesa-utils glmark2-x11 glmark2-es2-x11 apitrace xdotool tmux binutils chromium
  mesa-vulkan-drivers libvulkan1 pocl-opencl-icd ocl-icd-libopencl1 libpython3-dev"
. "$(dirname "$0")/../.ci/setup.sh" "$packages" ".[dev]"
# Tests that shared a GPU would disturb each other's figures.
exec pytest -n "$([ -e /dev/nvidiactl ] && echo 0 || echo logical)" --maxprocesses 8 "$@"
