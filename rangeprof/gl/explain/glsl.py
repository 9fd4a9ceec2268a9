"""Changing what a fragment shader does, and keeping its version and declarations."""

import re
from collections.abc import Sequence

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_MAIN = re.compile(r"\bmain\b(?=\s*\()")
_FETCH = re.compile(
    r"\b((texture([123]D(Rect|Array)?|Cube)?|shadow[12]D(Rect)?)(Proj)?(Lod|Grad|Gather)?"
    r"(Offsets?)?(ARB|EXT)?|texelFetch(Offset)?)[ \t]*\("
)
_WHOLE_SAMPLER = re.compile(r"\b([iu])sampler\w+\s+(\w+)")
_ZERO = "step(60000.0, gl_FragCoord.x)"  # which no compiler can tell, even in half floats
_COLOURED = """
#if __VERSION__ >= 130
out mediump vec4 rangeprof_colour;
#else
#define rangeprof_colour gl_FragColor
#endif
void main() { rangeprof_main(); rangeprof_colour = vec4(1); }
"""


def _bare(source: str) -> str:
    return _COMMENT.sub(lambda comment: " " + "\n" * comment[0].count("\n"), source)


def trivial(source: str, outputs: Sequence[tuple[str, str]]) -> str:
    """It only sets each output, given by name and type, to a gradient."""
    source, mains = _MAIN.subn("rangeprof_unused", _bare(source))
    gradient = "vec4(gl_FragCoord.xy * 0.001, 0.5, 0.5)"
    body = " ".join(f"{name} = {kind}({gradient});" for name, kind in outputs)
    return f"{source}\nvoid main() {{ {body} }}\n" if mains else source


def coloured(source: str) -> str:
    """For one without outputs, which may write no colour at all: it does as before, and does."""
    source, mains = _MAIN.subn("rangeprof_main", _bare(source))
    return source + _COLOURED if mains else source


def _arguments(source: str, start: int) -> tuple[list[str], int]:
    """Those of the call whose bracket opens just before `start`, and where the call ends."""
    found, depth = [], 0
    for mark in re.compile(r"[(),]").finditer(source, start):
        if depth == 0 and mark[0] != "(":
            found.append(source[start : mark.start()])
            start = mark.end()
            if mark[0] == ")":
                return found, start
        else:
            depth += {"(": 1, ")": -1, ",": 0}[mark[0]]
    return [], start


def doubled(source: str) -> str:
    """Each texture fetch is joined by one from another place, which adds nothing to the result."""
    source = _bare(source)
    types = {name: {"i": "int", "u": "uint"}[kind] for kind, name in _WHOLE_SAMPLER.findall(source)}

    def rewritten(text: str) -> str:
        parts, done = [], 0
        while fetch := _FETCH.search(text, done):
            arguments, end = _arguments(text, fetch.end())
            if len(arguments) < 2:
                parts.append(text[done : fetch.end()])
                done = fetch.end()
                continue
            sampler, place, *rest = arguments
            other = f"({place}) ^ 64" if fetch[1].startswith("texel") else f"1.0 - ({place})"
            first, second = ",".join(map(rewritten, arguments)), ",".join([sampler, other, *rest])
            zero = f"{types.get(sampler.partition('[')[0].strip(), 'float')}({_ZERO})"
            both = f"({fetch[0]}{first}) + {zero} * {fetch[0]}{second}))"
            parts += text[done : fetch.start()], both
            done = end
        return "".join([*parts, text[done:]])

    return rewritten(source)
