#!/usr/bin/env bash
# Sets up a Debian or Ubuntu machine and runs the tests. Arguments go to pytest.
packages="chromium git xvfb libopengl0 libglu1-mesa libfontconfig1 fonts-dejavu-core"
. "$(dirname "$0")/../.ci/setup.sh" "$packages" ".[dev]"
exec pytest "$@"
