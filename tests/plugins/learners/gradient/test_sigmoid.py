import numpy as np
import pytest
from scipy.special import expit

from workbench.compiled import lean_kernel
from workbench.plugins.learners.gradient.sigmoid import sigmoid


@lean_kernel
def chance_of(score):
    return sigmoid(score)


def test_the_table_agrees_with_scipy_even_in_the_tails():
    scores = np.append(np.random.default_rng(1).uniform(-100, 100, 5000), np.arange(-1599, 1600) / 16)
    assert [*map(chance_of, scores)] == pytest.approx(expit(scores), rel=1e-9, abs=0)


def test_scores_beyond_the_table_count_as_its_ends():
    assert [chance_of(score) for score in (100.0, 1e300)] == [1, 1]
    assert [chance_of(score) for score in (-100.0, -1e300)] == pytest.approx([expit(-100)] * 2, abs=0)
    assert np.isnan([chance_of(score) for score in (np.nan, np.inf)]).all()
