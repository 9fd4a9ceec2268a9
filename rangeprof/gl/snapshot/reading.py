"""Turning a query's answer into the call that sets it."""

from array import array
from collections.abc import Iterable

from ..api import Api
from ..table import enums as GL
from ..table.commands import Call, command


def enums(names: str) -> list[int]:
    """The constants of some names, or of hexadecimal values for those that extensions define."""
    return [int(n, 16) if n.startswith("0x") else getattr(GL, n) for n in names.split()]


def fitted(setter: str, prefix: Iterable[object], values: list[float]) -> Call:
    """A call with the values as its last arguments, or as its last array."""
    last = command(setter).parameters[-1]
    if last.pointer:
        return setter, *prefix, array(last.type[1:], values).tobytes()
    return setter, *prefix, *values


class Reader:
    """Collects calls. State that the context does not have is left out."""

    def __init__(self, gl: Api) -> None:
        self.gl = gl
        self.calls: list[Call] = []

    def add(self, *call: object) -> None:
        self.calls.append(call)

    def copy(self, setter: str, prefix: Call, count: int, getter: str, *args: int) -> None:
        if (values := self.gl.maybe(count, getter, *args)) is not None:
            self.calls.append(fitted(setter, prefix, values))

    def parameters(self, setter: str, getter: str, owner: Call, count: int, names: str) -> None:
        """For a pair such as glLightfv and glGetLightfv, which take the same leading arguments."""
        for pname in enums(names):
            self.copy(setter, (*owner, pname), count, getter, *owner, pname)

    def state(self, setter: str, names: str, *prefix: int, each: int = 1) -> None:
        """A setter whose remaining arguments are the values of these glGet names, in order."""
        values = self._values(setter, len(prefix), names, each)
        if values is not None:
            self.calls.append(fitted(setter, prefix, values))

    def keyed(self, setter: str, names: str, each: int = 1) -> None:
        """A setter that takes the glGet name itself, such as glHint."""
        for name in names.split():
            self.state(setter, name, *enums(name), each=each)

    def tables(self, plain: dict[str, str], keyed: dict[str, str]) -> None:
        """Many at once: for each setter, the names that `state` or `keyed` takes."""
        for setter, names in plain.items():
            self.state(setter, names)
        for setter, names in keyed.items():
            self.keyed(setter, names)

    def indexed(self, setter: str, names: str, count: int, each: int = 1, whole: str = "") -> None:
        """State with an index. `whole` sets every index, and then only exceptions are listed."""
        rows = [self._values(setter, 1, names, each, index) for index in range(count)]
        if whole:
            self.state(whole, names, each=each)
        for index, values in enumerate(rows):
            if values is not None and not (whole and values == rows[0]):
                self.calls.append(fitted(setter, (index,), values))

    def enables(self, names: str) -> None:
        for capability in enums(names):
            if (on := self.gl.maybe(1, "glGetBooleanv", capability)) is not None:
                self.add("glEnable" if on[0] else "glDisable", capability)

    def _values(
        self, setter: str, at: int, names: str, each: int, *index: int
    ) -> list[float] | None:
        values: list[float] = []
        parameters = command(setter).parameters
        for pname in enums(names):
            code = parameters[min(at + len(values), len(parameters) - 1)].type[-1]
            kind = {"f": "Float", "d": "Double"}.get(code, "Integer")
            found = self.gl.maybe(each, f"glGet{kind}{'i_' * len(index)}v", pname, *index)
            if found is None:
                return None
            values += found
        return values
