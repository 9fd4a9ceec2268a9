#!/usr/bin/env bash
# Sets up a Debian or Ubuntu machine and profiles the deferred demo. Arguments go to the profiler.
. "$(dirname "$0")/../.ci/setup.sh" "" .
exec rangeprof profile "$@" demos/deferred.py --headless --frames 5
