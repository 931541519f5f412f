"""Seeds, and random numbers for kernels.

A kernel's generator is one integer in an array (SplitMix64; Steele, Lea and Flood, 2014), so it
is saved with its model and shared with no other thread.
"""

import hashlib

import numpy as np
from numpy.typing import NDArray

from workbench.compiled import inline

Random = NDArray[np.uint64]


def derive_seed(seed: int, *purpose: str | int) -> int:
    """An independent seed for one part of a run."""
    digest = hashlib.blake2b(repr((int(seed), *map(str, purpose))).encode(), digest_size=8)
    return int.from_bytes(digest.digest(), "little") >> 1


def new_random(seed: int, *purpose: str | int) -> Random:
    return np.array([derive_seed(seed, *purpose)], np.uint64)


@inline
def scramble(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def uniform(random: Random) -> float:
    """A number in [0, 1)."""
    random[0] += np.uint64(0x9E3779B97F4A7C15)
    return float(np.int64(scramble(random[0]) >> np.uint64(11))) * 2.0**-53


@inline
def below(random: Random, count: int) -> int:
    """One of 0, 1, …, count - 1."""
    return int(uniform(random) * count)
