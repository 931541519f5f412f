"""Statistics of numeric predictions."""

import numpy as np

from workbench.arrays import Floats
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
        error = np.abs(votes[:, 0] - rows.truth)
        target = rows.truth - (self.origin or 0.0)
        terms = np.stack([np.ones(len(error)), error, error * error, target, target * target])
        points = np.zeros((len(rows.marks), 2, len(terms)))
        add_to_sums(self.sums, terms, rows.weight, rows.marks, points, 0)
        return points

    def add_baseline(self, rows: Marked, outputs: int) -> Floats:
        return self.add(rows, rows.last[:, None])
