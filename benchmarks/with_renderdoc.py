"""RenderDoc's way from a saved frame to its 13 portable counters by draw. It takes a .rdc file.

Debian's own Python runs it, since that has RenderDoc's module.
"""

import sys
from collections import defaultdict

import renderdoc

renderdoc.InitialiseReplay(renderdoc.GlobalEnvironment(), [])
file = renderdoc.OpenCaptureFile()
file.OpenFile(sys.argv[1], "", None)
_, controller = file.OpenCapture(renderdoc.ReplayOptions(), None)
counters = [each for each in controller.EnumerateCounters() if each <= 13]
rows = defaultdict(list)
for result in controller.FetchCounters(counters):
    timed = result.counter == renderdoc.GPUCounter.EventGPUDuration
    rows[result.eventId].append(result.value.d if timed else result.value.u64)
for event, values in rows.items():
    print(event, *values)
controller.Shutdown()
