"""What each counter name means in a chip's own metrics."""

import re
from typing import NamedTuple

from ..engine.planning import unknown
from ..model.counters import PORTABLE, Counter
from ..model.errors import CannotMeasureError, InputError
from ..model.reasons import Reason, reason
from .catalogue import COUNTER, RATIO, Catalogue, catalogue
from .nvperf import LibraryError, NvperfError, explain

# One chip of each design, from Turing to Blackwell.
CHIPS = ("TU104", "GA100", "GA102", "AD102", "GH100", "GB100", "GB202")

_PEAK = "pct_of_peak_sustained_elapsed"
_SECTOR = 32
_L2 = "lts__average_t_sector_srcnode_gpc_lookup"  # shares of one total, which cancels out

# Terms are added, `/` divides two sums into a percentage, and `|` separates the spellings of
# different chips. Units are rated by their busiest instance (.max): a datacentre chip runs
# graphics on a few of its cores, so the average would understate them. L2 traffic is counted by
# its clients, since the totals include the sampler's own writes.
_PORTABLE = {
    "shader_threads": "sm__threads_launched.sum",
    "vertex_threads": "sm__threads_launched_shader_vs.sum",
    "pixel_threads": "sm__threads_launched_shader_ps_killmask_off.sum",
    "compute_threads": "sm__threads_launched_shader_cs.sum",
    "instructions": "sm__inst_executed.sum",
    "vertex_instructions": "smsp__inst_executed_shader_vs.sum",
    "pixel_instructions": "smsp__inst_executed_shader_ps.sum",
    "compute_instructions": "smsp__inst_executed_shader_cs.sum",
    "dram_read_bytes": "dram__bytes_read.sum | dram__bytes_op_read.sum",
    "dram_write_bytes": "dram__bytes_write.sum | dram__bytes_op_write.sum",
    "l2_bytes": "lts__t_sectors_srcnode_gpc.sum lts__t_sectors_srcnode_fbp.sum"
    " | lts__t_sectors_srcnode_gpc.sum",
    "l1_bytes": "l1tex__t_bytes.sum",
    "l2_hit_pct": f"{_L2}_hit.ratio / {_L2}_hit.ratio {_L2}_miss.ratio",
    "l1_hit_pct": "l1tex__t_sectors_lookup_hit.sum"
    " / l1tex__t_sectors_lookup_hit.sum l1tex__t_sectors_lookup_miss.sum",
    "dram_bytes_per_s": "dram__bytes.sum",
    "sm_util_pct": f"sm__inst_executed.max.{_PEAK}",
    "occupancy_pct": f"sm__warps_active.max.{_PEAK}",
    "tex_util_pct": f"l1tex__f_wavefronts.max.{_PEAK}",
    "l2_util_pct": f"lts__t_sectors.avg.{_PEAK}",
    "dram_util_pct": f"dram__bytes.avg.{_PEAK}",
    "rop_busy_pct": f"crop__cycles_active.max.{_PEAK}",
    "primitive_busy_pct": f"pda__cycles_active.max.{_PEAK}",
}
_OF_THE_WINDOW = re.compile(
    r"cycles_(elapsed|idle|in_frame|in_region)|gpu__time_|_(frame|region)$"
    r"|\.peak_sustained_(elapsed|\w+\.per_second)"
)


class Term(NamedTuple):
    metric: str
    amount: bool  # it grows with the window, so what ticks on an idle GPU can be subtracted
    clock: str | None = None  # the cycles that the metric is a share of, which dilute it


class Formula(NamedTuple):
    counter: Counter
    terms: tuple[Term, ...]
    over: tuple[Term, ...] = ()
    scale: float = 1

    def metrics(self) -> list[str]:
        return [m for term in self.terms + self.over for m in (term.metric, term.clock) if m]


def formula(chip: Catalogue, name: str) -> Formula | Reason:
    if name in _PORTABLE:
        return _portable(chip, name)
    metric = _completed(chip, name)
    if metric is None:
        return reason("not-on-chip", chip.chip)
    if _OF_THE_WINDOW.search(metric):
        return reason("window-metric")
    # The library's own .per_second divides by a window, which may be another pass's.
    term = _term(chip, metric.removesuffix(".per_second"))
    per_time = metric.endswith(".per_second") or term.clock is not None
    description = chip.description(_split(chip, metric)[0])
    return Formula(
        Counter(name, chip.unit(metric), name, description, "hardware", per_time), (term,)
    )


def _portable(chip: Catalogue, name: str) -> Formula | Reason:
    for spelling in _PORTABLE[name].split("|"):
        above, _, below = (part.split() for part in spelling.partition("/"))
        if all(map(chip.has, above + below)):
            terms, over = (tuple(_term(chip, m) for m in side) for side in (above, below))
            scale = 100 if over else _SECTOR if name == "l2_bytes" else 1
            return Formula(PORTABLE[name], terms, over, scale)
    return reason("not-on-chip", chip.chip)


def _split(chip: Catalogue, metric: str) -> tuple[str, str]:
    """The base name, which may itself hold dots, and what follows it."""
    base = metric
    while "." in base and base not in chip.bases:
        base = base.rpartition(".")[0]
    return base, metric[len(base) + 1 :]


def _completed(chip: Catalogue, name: str) -> str | None:
    """A bare base name takes the suffix that is usual for its kind."""
    if name in chip.bases:
        kind = chip.bases[name][0]
        ratio = "pct" if "rate" in name else "ratio"
        name += "." + {COUNTER: "sum", RATIO: ratio}.get(kind, f"avg.{_PEAK}")
    return name if chip.has(name) else None


def _term(chip: Catalogue, metric: str) -> Term:
    base, suffix = _split(chip, metric)
    if not suffix.endswith("_elapsed"):
        return Term(metric, suffix in ("sum", "avg", "min", "max"))
    clock = f"{base.rpartition('.')[2].partition('__')[0]}__cycles_elapsed.avg"
    return Term(metric, True, clock if chip.has(clock) else "sm__cycles_elapsed.avg")


def named(chip: str) -> Catalogue:
    """The catalogue of a chip that a user has named."""
    try:
        return catalogue(chip.upper())
    except NvperfError:
        raise unknown("chip", chip.upper(), CHIPS, f"try one of {', '.join(CHIPS)}") from None
    except LibraryError as error:
        raise CannotMeasureError(explain(error)) from error


def check_name(name: str) -> None:
    """Raise InputError unless some chip has the metric."""
    try:
        if any(_completed(catalogue(chip), name) for chip in CHIPS):
            return
    except LibraryError:
        return  # the probe gives that as the reason
    for chip in map(catalogue, CHIPS):
        base, suffix = _split(chip, name)
        if base in chip.bases:
            raise InputError(f"{base} has no form {suffix!r}; try {_completed(chip, base)}")
    bases = {base for chip in CHIPS for base in catalogue(chip).bases}
    raise unknown("counter", name.partition(".")[0], bases)
