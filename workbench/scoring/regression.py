"""Statistics of numeric predictions."""

import numpy as np

from workbench.arrays import Floats
from workbench.compiled import lean_kernel
from workbench.evaluator import Evaluator
from workbench.scoring.running import Sums, add_to_sums
from workbench.scoring.scorer import Marked, Scorer

WEIGHT, ABSOLUTE_ERROR, SQUARED_ERROR, TARGET, SQUARED_TARGET = range(5)


class RegressionScorer(Scorer):
    def __init__(self, evaluator: Evaluator) -> None:
        self.sums = Sums.new(5, evaluator.window, evaluator.fading or 0.0)
        self.origin: float | None = None
        """The first target. Sums are taken from it, so that large targets keep their variance."""

    def add(self, rows: Marked, votes: Floats) -> Floats:
        if self.origin is None and len(rows.truth):
            self.origin = float(rows.truth[0])
        terms = np.empty((5, len(votes)))
        _fill_terms(votes.reshape(-1), rows.truth, self.origin or 0.0, terms)
        points = np.zeros((len(rows.marks), 2, len(terms)))
        add_to_sums(self.sums, terms, rows.weight, rows.marks, points, 0)
        return points

    def add_baseline(self, rows: Marked, outputs: int) -> Floats:
        return self.add(rows, rows.last[:, None])


@lean_kernel
def _fill_terms(predicted: Floats, truth: Floats, origin: float, terms: Floats) -> None:
    for row in range(len(truth)):
        error, target = abs(predicted[row] - truth[row]), truth[row] - origin
        terms[WEIGHT, row], terms[ABSOLUTE_ERROR, row], terms[SQUARED_ERROR, row] = 1.0, error, error * error
        terms[TARGET, row], terms[SQUARED_TARGET, row] = target, target * target
