"""The environment in which Python imports `boot/sitecustomize.py` before its program."""

import json
import os
import sys
from typing import Any

from ..children import ROOT

FOLDER = os.path.join(os.path.dirname(__file__), "boot")


def environment(**settings: Any) -> dict[str, str]:
    own = {name: os.environ[name] for name in ["PYTHONPATH"] if name in os.environ}
    python = os.path.realpath(sys.prefix), sys.version  # only this one can load the agents
    settings |= {"root": ROOT, "python": python, "environment": own}
    search = os.pathsep.join([FOLDER, *filter(None, own.values())])
    return os.environ | {"PYTHONPATH": search, "RANGEPROF_AGENT": json.dumps(settings)}
