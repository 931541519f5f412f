from collections.abc import Sequence

import numpy as np

from workbench.arrays import Bools, Floats
from workbench.batch import LEARN, Batch, Rows
from workbench.compiled import lean_kernel
from workbench.lane_math import log
from workbench.lanes import LANES, larger, load, store, whole_lanes
from workbench.learner import Model
from workbench.parallel import in_parallel, thread_count
from workbench.plugins.learners.ensembles.any_learner import EnsembleOfAny
from workbench.plugins.learners.ensembles.ensemble import Ensemble
from workbench.plugins.learners.ensembles.rechecking import step_and_recheck
from workbench.schema import Schema

_RIGHT, _WRONG = range(2)
_LEAST_SAY = 1e-3
"""For a member that is wrong more often than right, so that a chain of such members still answers."""
_LEAST_EMPHASIS, _MOST_EMPHASIS = 1e-6, 1e6
_PIECES_PER_THREAD = 4
_LEAST_PIECE = 512


class OnlineBoosting(EnsembleOfAny):
    """A chain of copies of any classifier, each stressing the rows that those before it got wrong.

    Oza and Russell, "Online bagging and boosting" (2001). A row's emphasis is given to a member as its
    weight, rather than as a random number of repeats.
    """

    def start(self, schema: Schema, seed: int = 1) -> Model:
        return Chain(schema, self.start_members(schema, seed))


class Chain(Ensemble):
    def __init__(self, schema: Schema, members: Sequence[Model]) -> None:
        super().__init__(schema, members)
        self.tallies = np.zeros((len(members), 2))
        """By member, the weight of the rows that it got right, and wrong."""

    def combine(self, batch: Batch, votes: Floats) -> None:
        """Each thread has a stretch of the chain, and pieces of the batch pass from one to the next."""
        threads = max(1, min(thread_count(), len(self.members), len(batch) // _LEAST_PIECE))
        stretches = np.array_split(range(len(self.members)), threads)
        pieces = min(len(batch) // _LEAST_PIECE, threads * _PIECES_PER_THREAD) if threads > 1 else 1
        emphasis = np.ones(len(batch))

        def pass_down(job: tuple[int, int]) -> None:
            stretch, piece = job
            start, stop = piece * len(batch) // pieces, (piece + 1) * len(batch) // pieces
            part, own_emphasis, own_votes = batch.slice(start, stop), emphasis[start:stop], votes[start:stop]
            for number in stretches[stretch]:
                stressed = part.but(weight=part.weight * own_emphasis)
                shares, is_wrong = step_and_recheck(self.members[number], stressed)
                odds = np.ones(whole_lanes(len(part)))
                _shift_emphasis(part.rows, is_wrong, self.tallies[number], own_emphasis, odds)
                _add_votes(shares, odds, own_votes)

        for turn in range(pieces + threads - 1):
            in_parallel(pass_down, [(t, turn - t) for t in range(threads) if 0 <= turn - t < pieces])


@lean_kernel
def _shift_emphasis(rows: Rows, is_wrong: Bools, tally: Floats, emphasis: Floats, odds: Floats) -> None:
    """Give half of the weight to a member's mistakes, and note its odds of being right before each row."""
    right, wrong = tally[_RIGHT], tally[_WRONG]
    for row in range(len(emphasis)):
        odds[row] = (right + 0.5) / (wrong + 0.5)
        if rows.flags[row] & LEARN:
            weight, missed = emphasis[row] * rows.weight[row], np.float64(is_wrong[row])
            right, wrong = right + weight * (1.0 - missed), wrong + weight * missed
            shifted = emphasis[row] * (right + wrong) / (2.0 * (right * (1.0 - missed) + wrong * missed))
            emphasis[row] = min(max(shifted, _LEAST_EMPHASIS), _MOST_EMPHASIS)
    tally[_RIGHT], tally[_WRONG] = right, wrong


@lean_kernel
def _add_votes(shares: Floats, odds: Floats, votes: Floats) -> None:
    """A member's say is its log odds. `odds` is padded to whole lanes."""
    for first in range(0, len(odds), LANES):
        store(odds, (first,), larger(log(load(odds, (first,))), _LEAST_SAY))
    for row in range(len(votes)):
        for label in range(votes.shape[1]):
            votes[row, label] += odds[row] * shares[row, label]
