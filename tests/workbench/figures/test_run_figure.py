import numpy as np
import pytest

from tests.support import Echo, Given
from workbench import run
from workbench.plugins.evaluators import PrequentialKFold
from workbench.plugins.learners import NaiveBayes, OnDrift
from workbench.plugins.streams import SEA, Agrawal, Drifting


@pytest.fixture(scope="module")
def result():
    stream = Drifting(concepts=[Agrawal(), Agrawal(function=2)], at=[3000], width=400)
    return run(stream, [OnDrift(), NaiveBayes(name=r"_cost in $\oops$")], instances=6000)


def test_the_figure_shows_the_curves_the_drift_and_the_alarms_where_they_are(result):
    curves, lanes = result.plot().axes
    first = result.curves[result.curves["learner"] == result.learners[0].name]
    np.testing.assert_array_equal(curves.lines[0].get_xydata(), first[["instance", "accuracy"]])
    assert (curves.patches[0].get_x(), curves.patches[0].get_width()) == (2800, 400)
    assert result.learners[0].alarms
    assert result.learners[0].alarms in [list(line.get_xdata()) for line in lanes.lines]
    assert curves.get_ylabel() == "Accuracy, window of 1,000"


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_each_format_is_written_and_names_stay_text(result, tmp_path, suffix, start):
    figure = result.plot(tmp_path / f"figure.{suffix}", size="one-column", greyscale=True)
    assert (tmp_path / f"figure.{suffix}").read_bytes().startswith(start)
    assert r"_cost in $\oops$" in [text.get_text() for text in figure.legends[0].get_texts()]


def test_negative_kappa_is_within_the_axes():
    truth = np.arange(500) % 2
    result = run(Given(truth=truth, votes=np.eye(2)[1 - truth]), Echo())
    low, high = result.plot(metric="kappa").axes[0].get_ylim()
    assert low < -1 < high


def test_folds_are_drawn_as_a_band():
    result = run(SEA(), NaiveBayes(), PrequentialKFold(folds=3), instances=500)
    assert len(result.plot().axes[0].collections) == 1
