"""Making the times of ranges agree: children fit within their parent."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..model.profile import quantile
from .layout import Floats, Layout

_NEGLIGIBLE = 0.05  # of a parent
# As shares of what timing adds to a row: how far that varies, and the least that the row weighs
# among those that it blurs.
_BLUR, _LIGHTEST = 0.5, 0.1
_DEAREST = 4  # times the usual cost of a boundary


def medians(samples: Floats) -> Floats:
    """Of each row's valid samples; NaN where it has none."""
    return np.asarray(quantile(np.ma.masked_invalid(samples), 0.5).filled(np.nan))


def _parents(paths: Sequence[tuple[str, ...]]) -> NDArray[np.intp]:
    """The index of each row's parent, or one past the last row where it has none."""
    index = {path: i for i, path in enumerate(paths)}
    return np.array([index.get(p[:-1], len(paths)) if p else len(paths) for p in paths], np.intp)


def _by_parent(parents: NDArray[np.intp], values: Floats) -> Floats:
    return np.bincount(parents, np.nan_to_num(values), len(parents) + 1)[:-1].astype(float)


def _rounded_down(times: Floats) -> Floats:
    """To whole nanoseconds, or finer for the briefest. Either way their sums are exact."""
    return np.where(times < 1000, np.floor(times * 64) / 64, np.floor(times))


def nest(paths: Sequence[tuple[str, ...]], samples: Floats) -> Floats:
    """Medians need not add up though each sample does. Shrink children that exceed their parent.

    All that is within them shrinks alike, so that each sample still adds up.
    """
    parents, depths = _parents(paths), np.array([len(path) for path in paths])
    middle, samples, scales = medians(samples), samples.copy(), np.ones(len(paths) + 1)

    def shrink(rows: NDArray[np.bool_], scale: Floats) -> None:
        if rows.any():
            samples[rows] = _rounded_down(samples[rows] * scale[:, None])
            middle[rows] = medians(samples[rows])
            scales[:-1][rows] *= scale

    for depth in range(1, depths.max() + 1):
        within = (scales[parents] < 1) & (depths == depth)
        shrink(within, scales[parents[within]])
        needed = _by_parent(parents, middle * (depths == depth))
        over = np.append(needed > middle, False)[parents] & (depths == depth)
        shrink(over, middle[parents[over]] / needed[parents[over]])
    return samples


def without_overhead(
    layout: Layout, together: Floats, alone: dict[int, Floats]
) -> tuple[Floats, float]:
    """Times less what their own boundaries add, and what one usually adds, in nanoseconds.

    `together` has each interval's times with every boundary in place, and `alone` those of parents
    without the boundaries inside them. The difference is what the boundaries cost. Rows too short
    to stand out from that cost share what is left of their parent.
    """
    parents = _parents([row.path for row in layout.rows])
    samples = np.column_stack([layout.total(column) for column in together.T])
    samples[list(alone)] = list(alone.values())
    is_parent = np.isin(np.arange(len(samples)), list(alone))
    # Noise only ever adds, so it is each interval's shortest samples that add up.
    raw = layout.total(_shortest(together))
    best = np.where(is_parent, _shortest(samples), raw)
    own = raw - _by_parent(parents, raw)
    intervals = layout.total(np.array(layout.busy, float))
    own_intervals = intervals - _by_parent(parents, intervals)
    cuts = own_intervals + _by_parent(parents, intervals * ~is_parent)
    excess = own + _by_parent(parents, best) - best
    lengthened = is_parent & (cuts > 1) & (excess > _NEGLIGIBLE * best)
    cost = np.where(lengthened, excess / np.maximum(cuts, 1), 0)
    costs = np.repeat(cost[lengthened], cuts[lengthened].astype(int))
    usual = float(np.median(costs)) if len(costs) else 0.0
    cost = np.minimum(cost, _DEAREST * usual)  # in a parent of few rows, more than that is noise

    def above(values: Floats) -> Floats:
        return np.append(values, 0)[parents]

    added = above(cost) * intervals * ~is_parent
    net = best - added
    blurred = (added > 0) & (net < _BLUR * added)
    weights = np.maximum(net, _LIGHTEST * added) * blurred
    left = best - np.maximum(own - cost * own_intervals, 0) - _by_parent(parents, net * ~blurred)
    each = np.maximum(left, _NEGLIGIBLE * best) / np.maximum(_by_parent(parents, weights), 1)
    net[blurred] = np.minimum(above(each) * weights, _BLUR * added)[blurred]
    # A GPU's clock ticks in steps, so a blurred row's shortest sample may well be zero.
    basis = np.where(blurred, medians(samples), _shortest(samples))[:, None]
    relative = np.where(basis > 0, samples / np.maximum(basis, 1), samples * 0 + 1)
    samples = np.where(added[:, None] > 0, _rounded_down(relative * net[:, None]), samples)
    return samples, usual


def _shortest(samples: Floats) -> Floats:
    return np.asarray(np.fmin.reduce(samples, axis=1))
