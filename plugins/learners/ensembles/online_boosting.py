import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workbench.arrays import Floats
from workbench.batch import LEARN, PREDICT, Batch, Rows
from workbench.compiled import lean_kernel
from workbench.learner import Model
from workbench.parallel import in_parallel, thread_count
from workbench.plugins.learners.ensembles.any_learner import EnsembleOfAny
from workbench.plugins.learners.ensembles.ensemble import Ensemble
from workbench.plugins.learners.trees.core.lanes import keep_loops_rolled
from workbench.schema import Schema

_RIGHT, _WRONG = range(2)
_LEAST_SAY = 1e-3
"""For a member that is wrong more often than right, so that a chain of such members still answers."""
_LEAST_EMPHASIS, _MOST_EMPHASIS = 1e-6, 1e6
_PIECES_PER_THREAD = 4
_LEAST_PIECE = 256


class OnlineBoosting(EnsembleOfAny):
    """A chain of copies of any classifier, each stressing the rows that those before it got wrong.

    Oza and Russell, "Online bagging and boosting" (2001). A row's emphasis is given to a member as its
    weight, rather than as a random number of repeats.
    """

    def start(self, schema: Schema, seed: int = 1) -> Model:
        return Chain(schema, self.start_members(schema, seed))


class _Piece(NamedTuple):
    """Rows on their way down the chain."""

    rows: Rows
    rechecked: Batch
    """The rows, with a probe after each one that is learned."""
    emphasis: Floats
    """By row of `rechecked`."""
    votes: Floats


class Chain(Ensemble):
    def __init__(self, schema: Schema, members: Sequence[Model]) -> None:
        super().__init__(schema, members)
        self.tallies = np.zeros((len(members), 2))
        """By member, the weight of the rows that it got right, and wrong."""

    def combine(self, batch: Batch, votes: Floats) -> None:
        """Each thread has a stretch of the chain, and pieces of the batch pass from one to the next."""
        threads = max(1, min(thread_count(), len(self.members), len(batch) // _LEAST_PIECE))
        stretches = np.array_split(range(len(self.members)), threads)
        size = (
            len(batch)
            if threads == 1
            else max(_LEAST_PIECE, -(-len(batch) // (threads * _PIECES_PER_THREAD)))
        )
        pieces = [
            _piece(batch.slice(at, at + size), votes[at : at + size]) for at in range(0, len(batch), size)
        ]

        def pass_down(job: tuple[int, int]) -> None:
            piece = pieces[job[1]]
            for number in stretches[job[0]]:
                weighted = piece.rechecked.but(weight=piece.rechecked.weight * piece.emphasis)
                shares = self.members[number].step(weighted)
                _vote_and_emphasise(piece.rows, shares, self.tallies[number], piece.emphasis, piece.votes)

        for turn in range(len(pieces) + threads - 1):
            in_parallel(pass_down, [(t, turn - t) for t in range(threads) if 0 <= turn - t < len(pieces)])


def _piece(batch: Batch, votes: Floats) -> _Piece:
    copies = np.repeat(np.arange(len(batch)), 1 + (batch.flags & LEARN != 0))
    rechecked, is_probe = batch.take(copies), np.diff(copies, prepend=-1) == 0
    flags = np.where(is_probe, np.uint8(PREDICT), rechecked.flags)
    rechecked = rechecked.but(y=np.where(is_probe, np.nan, rechecked.y), flags=flags)
    return _Piece(batch.rows, rechecked, np.ones(len(copies)), votes)


@lean_kernel
def _vote_and_emphasise(rows: Rows, shares: Floats, tally: Floats, emphasis: Floats, votes: Floats) -> None:
    """Add one member's votes, and stress the rows that it gets wrong even after learning them."""
    keep_loops_rolled()
    copy = 0
    for row in range(len(votes)):
        right, wrong = tally[_RIGHT], tally[_WRONG]
        say = max(math.log((right + 0.5) / (wrong + 0.5)), _LEAST_SAY)
        for label in range(votes.shape[1]):
            votes[row, label] += say * shares[copy, label]
        if rows.flags[row] & LEARN:
            best = 0
            for label in range(1, votes.shape[1]):
                best = label if shares[copy + 1, label] > shares[copy + 1, best] else best
            outcome = _RIGHT if best == rows.y[row] else _WRONG
            tally[outcome] += emphasis[copy] * rows.weight[row]
            shifted = emphasis[copy] * (tally[_RIGHT] + tally[_WRONG]) / (2.0 * tally[outcome])
            emphasis[copy] = min(max(shifted, _LEAST_EMPHASIS), _MOST_EMPHASIS)
            copy += 1
        copy += 1
