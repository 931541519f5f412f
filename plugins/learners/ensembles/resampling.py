"""Online bootstrapping: each member takes each row a Poisson number of times (Oza and Russell, 2001)."""

import math

import numpy as np

from workbench.arrays import Flags, Floats
from workbench.batch import LEARN, Batch
from workbench.compiled import lean_kernel
from workbench.lanes import LANES, load, spread, total, where, whole_lanes
from workbench.randomness import Random, new_random, uniform
from workbench.state import Stateful


class Resampler(Stateful):
    def __init__(self, mean: float, seed: int) -> None:
        self.random = new_random(seed, "resampling")
        counts = range(whole_lanes(int(mean + 7 * math.sqrt(mean) + 6)))
        self.at_most = np.cumsum([math.exp(n * math.log(mean) - mean - math.lgamma(n + 1)) for n in counts])
        """The chance of each count or a lower one."""

    def weights(self, batch: Batch) -> Floats:
        """Each row's weight times its count, which may be 0. Only rows to be learned draw one."""
        weights = batch.weight.copy()
        _multiply_by_counts(weights, batch.flags, self.at_most, self.random)
        return weights


def reweighted(batch: Batch, weights: Floats) -> Batch:
    """The batch with other weights. A row that now weighs nothing is not to be learned."""
    labels, flags = batch.y.copy(), batch.flags.copy()
    _withhold_weightless(weights, labels, flags)
    return batch.but(y=labels, weight=weights, flags=flags)


@lean_kernel
def _multiply_by_counts(weights: Floats, flags: Flags, at_most: Floats, random: Random) -> None:
    for row in range(len(weights)):
        if flags[row] & LEARN:
            chance, passed = uniform(random), spread(0.0)
            for first in range(0, len(at_most), LANES):
                passed += where(load(at_most, (first,)) <= chance, 1.0, 0.0)
            weights[row] *= total(passed)


@lean_kernel
def _withhold_weightless(weights: Floats, labels: Floats, flags: Flags) -> None:
    for row in range(len(weights)):
        is_kept = weights[row] > 0.0
        labels[row] = labels[row] if is_kept else np.nan
        flags[row] &= 255 if is_kept else 255 - LEARN
