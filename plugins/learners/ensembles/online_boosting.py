import math
from collections.abc import Sequence

import numpy as np

from workbench.arrays import Floats
from workbench.batch import LEARN, PREDICT, Batch, Rows
from workbench.compiled import lean_kernel
from workbench.learner import Model
from workbench.plugins.learners.ensembles.any_learner import EnsembleOfAny
from workbench.plugins.learners.ensembles.ensemble import Ensemble
from workbench.plugins.learners.ensembles.resampling import reweighted
from workbench.randomness import Random, new_random, poisson
from workbench.schema import Schema

_RIGHT, _WRONG = range(2)


class OnlineBoosting(EnsembleOfAny):
    """A chain of copies of any classifier, each giving more weight to the rows that those before it got wrong.

    Oza and Russell, "Online bagging and boosting" (2001).
    """

    def start(self, schema: Schema, seed: int = 1) -> Model:
        return Chain(schema, self.start_members(schema, seed), self.member_seeds(seed))


class Chain(Ensemble):
    def __init__(self, schema: Schema, members: Sequence[Model], seeds: Sequence[int]) -> None:
        super().__init__(schema, members)
        self.randoms = [new_random(seed, "resampling") for seed in seeds]
        self.tallies = np.zeros((len(members), 2))
        """By member, the emphasis of the rows that it got right, and wrong."""

    def combine(self, batch: Batch, votes: Floats) -> None:
        # A member's mistakes set the next one's weights, so each predicts every row that is learned.
        tested = batch.but(flags=batch.flags | (batch.flags & LEARN != 0).view(np.uint8) * np.uint8(PREDICT))
        emphasis = np.ones(len(batch))
        for member, random, tally in zip(self.members, self.randoms, self.tallies, strict=True):
            weights = batch.weight.copy()
            _draw_weights(batch.rows, emphasis, random, weights)
            _vote_and_emphasise(batch.rows, member.step(reweighted(tested, weights)), tally, emphasis, votes)


@lean_kernel
def _draw_weights(rows: Rows, emphasis: Floats, random: Random, weights: Floats) -> None:
    for row in range(len(weights)):
        if rows.flags[row] & LEARN:
            weights[row] *= poisson(random, emphasis[row])


@lean_kernel
def _vote_and_emphasise(rows: Rows, shares: Floats, tally: Floats, emphasis: Floats, votes: Floats) -> None:
    for row in range(len(shares)):
        right, wrong = tally[_RIGHT], tally[_WRONG]
        say, best = max(math.log((right + 0.5) / (wrong + 0.5)), 1e-3), 0
        for label in range(shares.shape[1]):
            votes[row, label] += say * shares[row, label]
            if shares[row, label] > shares[row, best]:
                best = label
        if rows.flags[row] & LEARN:
            outcome = _RIGHT if best == rows.y[row] else _WRONG
            tally[outcome] += emphasis[row] * rows.weight[row]
            emphasis[row] *= (tally[_RIGHT] + tally[_WRONG]) / (2.0 * tally[outcome])
