"""The choices and defaults that the command line and the Python API share."""

VIEWS = "range", "draw", "shader", "line"
FRAME_ENDS = "swap", "readback"
TIMEOUT_S = 300.0
TIME_LIMIT_S = 16.0  # of a check
