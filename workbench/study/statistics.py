"""Comparing learners over data sets: ranks, Friedman's test, and Wilcoxon's with Holm's correction.

See Demšar (2006), "Statistical comparisons of classifiers over multiple data sets", and for the
pairwise tests Benavoli, Corani and Mangili (2016), "Should we really use post-hoc tests based on
mean-ranks?".
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from workbench.arrays import Floats

ALPHA = 0.05
MAX_TESTED_LEARNERS = 50


class Pair(NamedTuple):
    better: str
    """The one with the better mean rank."""
    worse: str
    wins: int
    ties: int
    losses: int
    p: float
    adjusted_p: float


@dataclass(frozen=True)
class Comparison:
    ranks: dict[str, float]
    """Each learner's mean rank, best first. The best on a stream gets 1."""
    streams: int
    statistic: float
    """Friedman's chi-square. With two learners there is none, and `p` is Wilcoxon's."""
    p: float
    pairs: tuple[Pair, ...]
    left_out: tuple[str, ...] = ()
    """Streams and learners that lack scores."""

    @property
    def streams_needed(self) -> int:
        """The fewest on which a learner that always wins is found to differ, after the correction."""
        return math.floor(math.log2(2 * max(1, math.comb(len(self.ranks), 2)) / ALPHA)) + 1

    @property
    def too_few_streams(self) -> bool:
        return self.streams < self.streams_needed

    @property
    def critical_difference(self) -> float:
        """Nemenyi's: the gap in mean rank that his test calls significant."""
        from scipy.stats import studentized_range

        count = len(self.ranks)
        quantile = studentized_range.ppf(1 - ALPHA, count, np.inf) / math.sqrt(2)
        return float(quantile * math.sqrt(count * (count + 1) / (6 * self.streams)))

    def differs(self, pair: Pair) -> bool:
        return not self.too_few_streams and self.p < ALPHA and pair.adjusted_p < ALPHA

    def groups(self) -> list[tuple[int, int]]:
        """The first and last place of each longest run of learners in which no two differ."""
        places = {name: place for place, name in enumerate(self.ranks)}
        apart = [(places[pair.better], places[pair.worse]) for pair in self.pairs if self.differs(pair)]
        groups: list[tuple[int, int]] = []
        for first in range(len(places)):
            last = min((worse for better, worse in apart if better >= first), default=len(places)) - 1
            if last > first and not (groups and groups[-1][1] >= last):
                groups.append((first, last))
        return groups

    def verdict(self) -> str:
        """What may be concluded, in words."""
        omitted = f" Left out for lack of scores: {_some(self.left_out)}." if self.left_out else ""
        return self._finding() + omitted

    def test_text(self) -> str:
        if np.isnan(self.p):
            return ""
        if len(self.ranks) == 2:
            return f"Wilcoxon's signed-rank test: {p_text(self.p)}."
        return f"Friedman's test: χ²({len(self.ranks) - 1}) = {self.statistic:.2f}, {p_text(self.p)}."

    def _finding(self) -> str:
        count = len(self.ranks)
        if count < 2 or not self.streams:
            return "There is nothing to rank: that takes two learners with scores on the same stream."
        if self.too_few_streams:
            return (
                f"Too few streams to conclude anything: with {count} learners the tests need at least "
                f"{self.streams_needed}, and this has {self.streams}. More seeds do not help."
            )
        if not self.p < ALPHA:
            return f"No difference between the learners is shown on these {self.streams} streams."
        if not self.pairs:
            return f"The learners differ. Pairs are tested only for up to {MAX_TESTED_LEARNERS} learners."
        different = sum(map(self.differs, self.pairs))
        return (
            f"The learners differ on these {self.streams} streams. Pairs that can be told apart at the "
            f"{ALPHA:.0%} level: {different} of {len(self.pairs)}."
        )


def compare(
    scores: Floats, learners: Sequence[str], higher_is_better: bool, left_out: Sequence[str] = ()
) -> Comparison:
    """`scores` has a row for each data set and a column for each learner."""
    if not scores.size:
        return Comparison({}, 0, np.nan, np.nan, (), tuple(left_out))
    losses = _rounded(-scores if higher_is_better else scores)
    mean_ranks = rank_rows(losses).mean(axis=0)
    order = np.argsort(mean_ranks, kind="stable")
    losses, names = losses[:, order], [learners[place] for place in order]
    pairs = _pairs(losses, names) if len(names) <= MAX_TESTED_LEARNERS else ()
    statistic, p = np.nan, pairs[0].p if len(pairs) == 1 else np.nan
    if len(names) > 2 and len(losses) > 1:
        statistic, p = _friedman(losses)
    ranks = dict(zip(names, mean_ranks[order].tolist(), strict=True))
    return Comparison(ranks, len(losses), statistic, p, pairs, tuple(left_out))


def rank_rows(losses: Floats) -> Floats:
    from scipy.stats import rankdata

    return np.asarray(rankdata(losses, axis=1), np.float64)


def holm(p_values: Sequence[float]) -> Floats:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(1.0, np.maximum.accumulate(scaled))
    return adjusted


def mean_and_spread(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Mean, sample standard deviation and count along the last axis, leaving out NaN."""
    count = (~np.isnan(values)).sum(axis=-1)
    with np.errstate(all="ignore"):
        mean = np.nansum(values, axis=-1) / count
        variance = np.nansum((values - mean[..., None]) ** 2, axis=-1) / (count - 1)
    return mean, np.where(count > 1, np.sqrt(np.abs(variance)), np.nan), count


def confidence_margin(spread: Floats, count: Floats) -> Floats:
    """Half the width of Student's 95% interval for a mean."""
    from scipy.stats import t

    return np.asarray(t.ppf(1 - ALPHA / 2, count - 1) * spread / np.sqrt(np.maximum(count, 1)))


def p_text(p: float) -> str:
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.4f}"


def _friedman(losses: Floats) -> tuple[float, float]:
    from scipy.stats import friedmanchisquare

    if (losses == losses[:, :1]).all():
        return 0.0, 1.0  # The correction for ties would divide by zero.
    statistic, p = friedmanchisquare(*losses.T)
    return float(statistic), float(p)


def _pairs(losses: Floats, names: list[str]) -> tuple[Pair, ...]:
    from scipy.stats import wilcoxon

    found = []
    for first, second in combinations(range(len(names)), 2):
        gaps = _rounded(losses[:, second] - losses[:, first], digits=9)
        wins, losing = int((gaps > 0).sum()), int((gaps < 0).sum())
        # Left to choose, SciPy meets equal gaps with a permutation test that takes half a second a pair.
        method = "exact" if wins + losing <= 50 else "auto"
        p = float(wilcoxon(gaps[gaps != 0], method=method).pvalue) if wins + losing > 1 else 1.0
        found.append(Pair(names[first], names[second], wins, len(gaps) - wins - losing, losing, p, p))
    adjusted = holm([pair.p for pair in found])
    return tuple(pair._replace(adjusted_p=float(p)) for pair, p in zip(found, adjusted, strict=True))


def _rounded(values: Floats, digits: int = 12) -> Floats:
    """Means that differ only by the order of their sums must tie."""
    return np.array([float(f"{value:.{digits}g}") for value in values.flat]).reshape(values.shape)


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
