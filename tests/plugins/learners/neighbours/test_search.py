import numpy as np
import pytest

from workbench.compiled import lean_kernel
from workbench.plugins.learners.neighbours.search import new_nearest, scan


@lean_kernel
def scanned(distances, start, stop, nearest):
    scan(distances, start, stop, nearest)


@pytest.mark.parametrize("count", [1, 5, 16, 17])
@pytest.mark.parametrize("levels", [2, 30, 10**6])
def test_a_scan_finds_what_a_stable_sort_does(count, levels):
    random = np.random.default_rng(count)
    for _ in range(200):
        distances = (random.integers(0, levels, 160) / 7).astype(np.float32)
        start, middle, stop = np.sort(random.integers(0, 161, 3))
        nearest = new_nearest(count)
        scanned(distances, middle, stop, nearest)
        scanned(distances, start, middle, nearest)
        expected = sorted(range(stop - 1, start - 1, -1), key=distances.__getitem__)[:count]
        assert nearest.places[np.isfinite(nearest.distances)].tolist() == expected
