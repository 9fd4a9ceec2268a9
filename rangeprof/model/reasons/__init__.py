"""Every cause for which something goes unmeasured: a stable code, a sentence and a remedy."""

from typing import NamedTuple

from . import apis, check, explain, faults, hardware, live, machine, program, values


class Reason(NamedTuple):
    code: str
    cause: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.cause} [{self.code}]. {self.remedy}"

    def as_json(self) -> dict[str, str]:
        return {"reason": self.code, "cause": self.cause, "remedy": self.remedy}


# For each code its cause, in which `{}` takes the detail that the caller knows, and its remedy.
REASONS: dict[str, tuple[str, str]] = {
    code: texts
    for subject in (machine, hardware, values, program, faults, apis, live, check, explain)
    for code, texts in subject.REASONS.items()
}


def reason(code: str, detail: object = "") -> Reason:
    cause, remedy = REASONS[code]
    return Reason(code, cause.format(detail), remedy)
