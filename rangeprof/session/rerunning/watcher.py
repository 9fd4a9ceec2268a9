"""The agent for Vulkan, OpenCL and CUDA. It waits for the program to load one of their bindings."""

import ctypes
import os
import re
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ...engine.channel import Channel
from ...model import markers
from ...model.errors import CannotMeasureError
from ...model.reasons import reason
from .line import Caller

if TYPE_CHECKING:
    from ...engine.recorder import Recorder

KEY = "commands"  # the field of a report that holds this agent's own fields
ANSWERS = "answers"  # the named pipe that `ask` reads
_BINDINGS = {"wgpu.backends.wgpu_native._api": "vulkan", "pyopencl": "opencl"}
_LOADERS = {
    "opencl": ("/libOpenCL", "OpenCL other than through pyopencl"),
    "vulkan": ("/libvulkan", "Vulkan other than through wgpu"),
}
# CUPTI sees every library. These names, of modules or shared libraries, only say when to load it.
_CUDA = re.compile(r"cuda|^(tensorflow|onnxruntime|taichi|warp)$")


class _Both:
    """Passes the calls of `rangeprof.range` and its like on to two listeners."""

    def __init__(self, *listeners: Any) -> None:
        self._listeners = [each for each in listeners if each]

    def __getattr__(self, method: str) -> Callable[..., None]:
        def both(*args: str) -> None:
            for each in self._listeners:
                getattr(each, method)(*args)

        setattr(self, method, both)
        return both


class Watcher:
    """It sits on `sys.meta_path`, and costs a program that loads no such binding nothing else."""

    def __init__(
        self, channel: Channel, api: str | None, folder: str, patched: list[str], **choices: Any
    ) -> None:
        """`folder` has the named pipes, and `choices` are for `_record`."""
        self._channel, self._folder = channel, folder
        self._patched, self._choices = patched, choices
        self._answers: int | None = None
        self._sampler: Caller | None = None
        self._recorder: Recorder | None = None
        self._awaited = {api} if api else {*_BINDINGS.values(), "cuda"}
        channel.at_end(self._finish, self._remove)
        sys.meta_path.insert(0, self)
        if api == "cuda":
            self._attach("cuda")
        elif "cuda" in self._awaited:
            self._watch_libraries()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if "cuda" in self._awaited and _CUDA.search(name) and not name.startswith("rangeprof"):
            self._attach("cuda")
        if name == "wgpu" and "vulkan" in self._awaited:
            self._listen()  # its backend is loaded only when needed, perhaps inside a range
        if (api := _BINDINGS.get(name)) not in self._awaited:
            return None
        finders = (
            each for each in sys.meta_path if each is not self and hasattr(each, "find_spec")
        )
        others = (each.find_spec(name, path, target) for each in finders)
        if (spec := next(filter(None, others), None)) and spec.loader:
            load = spec.loader.exec_module

            def load_and_attach(module: ModuleType) -> None:
                load(module)
                self._attach(api, module)

            spec.loader.exec_module = load_and_attach  # type: ignore[method-assign]
        return spec

    def _watch_libraries(self) -> None:
        load: Callable[..., None] = ctypes.CDLL.__init__

        def watched(library: ctypes.CDLL, name: Any, *args: Any, **options: Any) -> None:
            load(library, name, *args, **options)
            if _CUDA.search(os.path.basename(str(name))):
                self._attach("cuda")

        ctypes.CDLL.__init__ = watched  # type: ignore[method-assign,assignment]

    def _attach(self, api: str, binding: ModuleType | None = None) -> None:
        if api not in self._awaited or self.yields:
            return
        self._awaited.remove(api)
        recorder = self._listen()
        try:
            if recorder.active:
                adapter = import_module(f"...{api}.adapter", __package__).Adapter
                recorder.adapters.append(adapter(recorder, binding or self._patched))
                self.tell(loaded=api)
        except CannotMeasureError as error:
            self.tell(refused=error.reason)

    def _listen(self) -> "Recorder":
        self._recorder = self._recorder or self._record(**self._choices)
        return self._recorder

    def _record(
        self, frame: int | None, waits: bool | None, timed: bool, by: str, device: str
    ) -> "Recorder":
        from ...engine.framing import Framing
        from ...engine.recorder import Recorder
        from ...gl.capture.sites import caller
        from ...gl.hook import interrupts

        framing = Framing(frame, waits, timed)
        recorder = Recorder(self, framing, by, device, lambda: "{}:{}".format(*caller()))
        markers.listener = _Both(markers.listener, recorder)
        if sys.unraisablehook is sys.__unraisablehook__:
            interrupts.install(lambda: None)
        return recorder

    @property
    def yields(self) -> bool:
        """To OpenGL, as soon as the program draws with it."""
        return bool(self._channel.said.get("worked"))

    def tell(self, **fields: Any) -> None:
        self._channel.expects_stop |= bool(fields.get("kept"))
        self._channel.send(**{KEY: fields})

    def ask(self, **fields: Any) -> bool:
        try:
            if self._answers is None:
                path = os.path.join(self._folder, ANSWERS)
                self._answers = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
                os.set_blocking(self._answers, True)
        except OSError:  # rangeprof has gone
            return False
        self.tell(**fields)
        return os.read(self._answers, 1) == b"y"

    def window(self, event: str, *args: Any) -> bool:
        try:
            self._sampler = self._sampler or Caller(self._folder)
        except OSError:  # nothing is sampled in this run, or rangeprof has gone
            return False
        return self._sampler.ask(event, *args)

    def _finish(self) -> None:
        if self._recorder:
            self.tell(exiting=True)
            error = getattr(sys, "last_value", None)
            if error is None or isinstance(error, KeyboardInterrupt):
                self._recorder.finish("interrupt" if error else "exit")
            self._recorder.stop()
        if not self.yields:
            with open("/proc/self/maps", "rb") as file:
                maps = file.read()
            for api, (library, how) in _LOADERS.items():
                if api in self._awaited and library.encode() in maps:
                    self.tell(unfollowed=reason("other-binding", how))

    def _remove(self) -> None:
        """A forked child must leave the driver alone."""
        self._awaited.clear()
        if self._recorder:
            self._recorder.active = False
