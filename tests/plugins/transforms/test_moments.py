import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

from workbench.plugins.transforms.moments import merge, new_moments, observe, variance


def test_breast_cancer_mean_area():
    moments = new_moments(1)
    for value in [np.nan, *load_breast_cancer().data[:, 3], np.inf]:
        observe(moments, 0, value)
    assert (moments.mean[0], variance(moments, 0)) == pytest.approx((654.889, 123625.903), abs=1e-3)


def test_missing_and_infinite_values_are_not_counted():
    moments = new_moments(1)
    for value in (np.nan, 1.0, 2.0, np.inf, 6.0):
        observe(moments, 0, value)
    assert (moments.weight[0], moments.mean[0], variance(moments, 0)) == pytest.approx((3, 3, 14 / 3))


def test_merged_groups_far_from_zero():
    values, moments = np.random.default_rng(1).normal(1e9, 1, 100), new_moments(1)
    for group in np.split(values, [3, 40]):
        merge(moments, 0, float(len(group)), group.mean(), len(group) * group.var())
    assert variance(moments, 0) == pytest.approx(values.var(), rel=1e-5)
