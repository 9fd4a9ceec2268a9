"""An explanation's verdicts and findings, in words."""

from ..model.explanation import Finding, Path
from ..model.profile import Profile
from .table import wrapped
from .text import quantity, safe

_MOST_FINDINGS = 8


def title(path: Path) -> str:
    return "/".join(path) or "frame"


def _advised(finding: Finding, said: set[str]) -> str:
    """Without its sentence if that is a verdict, and so has been said."""
    opening = finding.sentence
    if opening in said:
        opening = f"Up to {quantity(finding.saves_at_most_ns or 0, 'ns')}."
    return f"{opening} {finding.advice}" + f" ({finding.site})" * bool(finding.site)


def sections(profile: Profile) -> list[tuple[str, list[tuple[str, str]]]]:
    """Under each heading, pairs of a range's name and what there is to say of it."""
    if not profile.explanation:
        return []
    verdicts = [(title(path), v.sentence) for path, v in profile.explanation.verdicts().items()]
    said = {sentence for _, sentence in verdicts}
    findings = profile.explanation.findings[:_MOST_FINDINGS]
    changes = [(title(finding.path), _advised(finding, said)) for finding in findings]
    both = ("Why each range is slow", verdicts), ("What to change, the most useful first", changes)
    return [(heading, entries) for heading, entries in both if entries]


def render(profile: Profile) -> str:
    """What follows the terminal's tables."""
    return "".join(
        f"\n{heading}\n{'─' * len(heading)}\n"
        + wrapped([safe(f"{name}: {text}") for name, text in entries])
        + "\n"
        for heading, entries in sections(profile)
    )
