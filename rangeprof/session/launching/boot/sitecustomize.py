"""Starts the agents inside a program that Python runs in the ordinary way, then steps aside.

The launcher puts this folder first on PYTHONPATH, so Python imports this file before the program.
"""

import os
import sys


def _start() -> None:
    before = set(sys.modules)
    import json

    settings = json.loads(os.environ.pop("RANGEPROF_AGENT"))
    del os.environ["PYTHONPATH"]
    os.environ.update(settings["environment"])
    sys.path[sys.path.index(os.path.dirname(__file__))] = settings["root"]
    try:
        from rangeprof.engine.channel import Channel
    finally:
        sys.path.remove(settings["root"])
    Channel(settings["pipe"]).start(settings["agents"])

    # A file beside the script still hides a module of the same name that only the agents loaded.
    folder = settings["folder"]
    for name in set(sys.modules) - before - set(sys.builtin_module_names):
        top = os.path.join(folder, name.partition(".")[0])
        hidden = os.path.exists(f"{top}.py") or os.path.exists(os.path.join(top, "__init__.py"))
        if hidden and not name.startswith("rangeprof"):
            del sys.modules[name]

    own = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # noqa: F401
    except ModuleNotFoundError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", own)


_start()
