"""Statistics of class predictions."""

import numpy as np

from workbench.arrays import Floats, Ints, padded
from workbench.compiled import kernel
from workbench.scoring.ranking import Ranking
from workbench.scoring.running import (
    OVERALL,
    Cells,
    Sums,
    Tally,
    add_to_sums,
    add_to_tally,
    read_tally,
)
from workbench.scoring.scorer import Marked, Scorer

WEIGHT, HITS, LAST_HITS, USUAL_HITS, LOG_LOSS, ROC_AUC, FIRST_CLASS = range(7)
ACTUAL, PREDICTED, CORRECT, PER_CLASS = range(4)
"""After FIRST_CLASS come these three for each class."""

_SMALLEST_CHANCE = float(np.finfo(np.float64).eps)
_OUTCOMES = 8
"""A row's cell is its class, then a bit each for: hit, no-change hit, majority hit."""


class ClassificationScorer(Scorer):
    def __init__(self, window: int, fading: float) -> None:
        self.outcomes = Tally.new(0, window, fading)
        self.predictions = Tally.new(0, window, fading)
        self.losses = Sums.new(1, window, fading)
        self.ranking = Ranking(window, fading)
        self.matrix = np.zeros((0, 0))

    def add(self, rows: Marked, votes: Floats) -> Floats:
        predicted, chance = np.empty(len(votes), np.uint32), np.empty((1, len(votes)))
        _read_votes(votes, rows.truth, predicted, chance[0])
        points = self._count(rows, predicted, votes.shape[1])
        losses = np.log(chance, out=chance)
        losses *= -rows.weight
        add_to_sums(self.losses, losses, rows.marks, points, LOG_LOSS)
        points[:, :, ROC_AUC] = self.ranking.add(rows, votes)
        return points

    def add_baseline(self, rows: Marked, outputs: int) -> Floats:
        points = self._count(rows, rows.last.astype(np.uint32), outputs)
        points[:, :, LOG_LOSS : ROC_AUC + 1] = np.nan
        return points

    def refine(self, statistics: Floats) -> None:
        if (exact := self.ranking.exact_area()) is not None:
            statistics[OVERALL, ROC_AUC] = exact

    def confusion(self) -> Floats:
        return self.matrix.copy()

    def _count(self, rows: Marked, predicted: Cells, classes: int) -> Floats:
        if classes > len(self.matrix):
            self.outcomes = self.outcomes.widened(classes * _OUTCOMES)
            self.predictions = self.predictions.widened(classes)
            self.matrix = padded(padded(self.matrix, classes), classes, axis=1)
        points = np.zeros((len(rows.marks), 2, FIRST_CLASS + PER_CLASS * classes))
        outcome = np.empty(len(predicted), np.uint32)
        _sort_outcomes(rows, predicted, outcome, self.matrix)
        _tally_outcomes(self.outcomes, outcome, rows.weight, rows.marks, points)
        _tally_predictions(self.predictions, predicted, rows.weight, rows.marks, points)
        return points


@kernel
def _read_votes(votes: Floats, truth: Floats, predicted: Cells, chance: Floats) -> None:
    for row in range(len(votes)):
        best, most = 0, votes[row, 0]
        for label in range(1, votes.shape[1]):
            best = label if votes[row, label] > most else best
            most = max(most, votes[row, label])
        predicted[row] = best
        chance[row] = max(votes[row, np.uint32(truth[row])], _SMALLEST_CHANCE)


@kernel
def _sort_outcomes(rows: Marked, predicted: Cells, outcome: Cells, matrix: Floats) -> None:
    for row in range(len(predicted)):
        truth = rows.truth[row]
        hits = (predicted[row] == truth) + 2 * (rows.last[row] == truth) + 4 * (rows.usual[row] == truth)
        outcome[row] = int(truth) * _OUTCOMES + hits
        matrix[np.uint32(truth), predicted[row]] += rows.weight[row]


@kernel
def _tally_outcomes(tally: Tally, cells: Cells, weight: Floats, marks: Ints, points: Floats) -> None:
    totals = np.empty((2, len(tally.entered)))
    for mark in range(len(marks)):
        add_to_tally(tally, cells, weight, marks[mark - 1] if mark else 0, marks[mark])
        read_tally(tally, totals)
        for scope in range(2):
            for cell in range(totals.shape[1]):
                total = totals[scope, cell]
                own = FIRST_CLASS + PER_CLASS * (cell // _OUTCOMES)
                points[mark, scope, WEIGHT] += total
                points[mark, scope, own + ACTUAL] += total
                if cell & 1:
                    points[mark, scope, HITS] += total
                    points[mark, scope, own + CORRECT] += total
                if cell & 2:
                    points[mark, scope, LAST_HITS] += total
                if cell & 4:
                    points[mark, scope, USUAL_HITS] += total


@kernel
def _tally_predictions(tally: Tally, cells: Cells, weight: Floats, marks: Ints, points: Floats) -> None:
    totals = np.empty((2, len(tally.entered)))
    for mark in range(len(marks)):
        add_to_tally(tally, cells, weight, marks[mark - 1] if mark else 0, marks[mark])
        read_tally(tally, totals)
        for scope in range(2):
            for label in range(totals.shape[1]):
                points[mark, scope, FIRST_CLASS + PER_CLASS * label + PREDICTED] = totals[scope, label]
