"""Import it before making a context, and a software renderer is timed as a GPU is: by queries."""

import re

from rangeprof.gl import identity

identity._SOFTWARE = re.compile("$^")
