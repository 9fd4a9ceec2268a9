"""Starts the agents inside a program that Python runs in the ordinary way, then steps aside.

The launcher puts this folder first on PYTHONPATH, so Python imports this file before the program.
So does every Python that a launched script starts, whichever environment it is of.
"""

import os
import sys


def _start(text: str) -> None:
    before = set(sys.modules)
    import json

    settings = json.loads(text)
    if "guest" in settings and settings["python"] != [os.path.realpath(sys.prefix), sys.version]:
        return
    sys.path.insert(0, settings["root"])
    try:
        from rangeprof.engine.channel import Channel
    finally:
        del sys.path[0]
    if "guest" in settings:
        from rangeprof.session.launching.guest import GuestChannel

        GuestChannel(**settings["guest"]).start(settings["agents"])
    else:
        del os.environ["RANGEPROF_AGENT"], os.environ["PYTHONPATH"]
        os.environ.update(settings["environment"])
        Channel(settings["pipe"]).start(settings["agents"])

    # A file beside the script still hides a module of the same name that only the agents loaded.
    folder = settings.get("folder", os.path.dirname(os.path.realpath(sys.argv[0])))
    for name in set(sys.modules) - before - set(sys.builtin_module_names):
        top = os.path.join(folder, name.partition(".")[0])
        hidden = os.path.exists(f"{top}.py") or os.path.exists(os.path.join(top, "__init__.py"))
        if hidden and not name.startswith("rangeprof"):
            del sys.modules[name]


def _give_way() -> None:
    own = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # noqa: F401
    except ModuleNotFoundError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", own)


sys.path.remove(os.path.dirname(__file__))
if "RANGEPROF_AGENT" in os.environ:
    _start(os.environ["RANGEPROF_AGENT"])
_give_way()
