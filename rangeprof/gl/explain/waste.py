"""Waste that a frame's calls alone show: state that is set again, and readbacks that wait."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from ..table import enums as GL
from ..table import roles
from ..table.commands import Call
from .survey import Survey
from .touches import FIXED_TARGETS

# Setters, by the state that they share. A call's slot is its group, with so many of its first
# arguments. A setter that is wider or narrower than these makes its group's state unknown.
_GROUPS = {
    "Enable|Disable": (1, "(En|Dis)ablei"),
    "UseProgram": (0, ""),
    "BindVertexArray": (0, ""),
    "BindFramebuffer": (0, ""),
    "ActiveTexture": (0, ""),
    "BindTexture": (1, "BindTexture(s|Unit)"),
    "BindSampler": (1, "BindSamplers"),
    "BindBuffer": (1, "BindBuffers?(Base|Range)|VertexArrayElementBuffer"),
    "BlendFunc(Separate)?": (0, "BlendFunc(Separate)?i"),
    "BlendEquation(Separate)?": (0, "BlendEquation(Separate)?i"),
    "Viewport": (0, r"Viewport\w+"),
    "Scissor": (0, r"Scissor\w+"),
    "ColorMask": (0, "ColorMaski"),
    r"Uniform(Matrix)?\d\w+": (1, r"ProgramUniform\w+"),
    **{
        name: (0, "")
        for name in "DepthFunc DepthMask CullFace FrontFace LineWidth PointSize ShadeModel "
        "ClearColor StencilFunc StencilOp".split()
    },
}
_FORGETS = re.compile(
    r"gl(Pop(Client)?Attrib|CallLists?|(New|End)List|Delete\w+|Stencil\w+Separate)|@(switch|program)"
)


@cache
def _kind(name: str) -> tuple[str, int | None] | None:
    """The group that a call sets, and how many arguments pick the slot, or None if it blurs."""
    for group, (picking, blurring) in _GROUPS.items():
        if re.fullmatch(f"gl({group})", name):
            return group, picking
        if re.fullmatch(f"gl({blurring})", name):
            return group, None
    return ("", None) if _FORGETS.fullmatch(name) else None


def redundant(calls: Sequence[Call]) -> Iterator[int]:
    """The steps that repeat the last call to set the same state in this frame."""
    known: dict[str, dict[Call, Call]] = {}

    def current(group: str) -> Call | None:
        return known.get(group, {}).get((None,))

    for step, call in enumerate(calls):
        if (kind := _kind(call[0])) is None:
            continue
        group, picking = kind
        if not group:
            known.clear()
        elif picking is None:
            known.pop(group, None)
        else:
            owner = None  # the binding that decides whose state it is
            if group.startswith("Uniform"):
                owner = current("UseProgram")
            elif group == "BindTexture" or (group.startswith("Enable") and _per_unit(call[1])):
                owner = current("ActiveTexture")
            elif group == "BindBuffer" and call[1] == GL.ELEMENT_ARRAY_BUFFER:
                owner = current("BindVertexArray")
            slots, slot = known.setdefault(group, {}), (owner, *call[1 : 1 + picking])
            if slots.get(slot) == call:
                yield step
            slots[slot] = call


def _per_unit(capability: int) -> bool:
    return capability in FIXED_TARGETS or GL.TEXTURE_GEN_S <= capability <= GL.TEXTURE_GEN_Q


def stalls(survey: Survey) -> Iterator[int]:
    """The events that read what the GPU was asked for in this frame, with no wait in between."""
    waits = {step for step, call in enumerate(survey.calls) if call[0] in ("glFinish", "@wait")}
    pending, edge = False, 0
    buffers: set[int] = set()
    for event, use in enumerate(survey.uses):
        work, call = use.work, survey.calls[use.work.start]
        if not waits.isdisjoint(range(edge, work.start)):
            pending = False
            buffers.clear()
        edge = work.end
        buffers.update(use.written)
        if work.role in roles.PRODUCTIVE:
            pending = True
        elif work.role == roles.READBACK and not use.written:
            named = call[0] in ("@map", "glGetNamedBufferSubData")
            if call[1] in buffers if named else buffers if "Buffer" in call[0] else pending:
                yield event
                pending = False
                buffers.clear()
