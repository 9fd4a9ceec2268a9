"""The profile that the tests of explanations and of the page share."""

from functools import cache

from conftest import PROGRAMS

import rangeprof

NAME = "=1+1 </script><img src=x onerror=alert(1)> | *a* [b](c) \x1b[31m\u202e"
SHOWN = "=1+1 </script><img src=x onerror=alert(1)> | *a* [b](c) \\x1b[31m\\u202e"


@cache
def wasteful():
    return rangeprof.profile(PROGRAMS / "wasteful.py", frame=2, repeat=3, explain=True)
