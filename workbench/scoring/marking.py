"""The part of scoring that all learners share: which rows count, and where the points fall."""

from typing import NamedTuple

import numpy as np

from workbench.arrays import Floats, Ints
from workbench.batch import PREDICT
from workbench.evaluator import Plan
from workbench.scoring.baselines import Baselines
from workbench.scoring.curve import due_instances
from workbench.scoring.scorer import Marked
from workbench.state import Stateful


class Marking(NamedTuple):
    instances: Ints
    """The points that fall in this batch, and then its end."""
    times: Floats
    rows: list[Marked]
    """By fold."""
    chosen: list[Ints | slice]
    """By fold, where those rows are in the plan."""


class Marker(Stateful):
    def __init__(self, folds: int, every: int | None) -> None:
        self.every = every
        self.baselines = [Baselines() for _ in range(folds)]
        self.instances = 0
        self.scored = 0
        """Rows scored so far, summed over the folds."""
        self.scored_at_point = 0

    def mark(self, plans: list[Plan]) -> Marking:
        first = plans[0].batch
        until = int(first.now[-1]) + 1
        instances = np.append(due_instances(self.instances, until, self.every), until)
        chosen = [_scored_rows(plan) for plan in plans]
        marks = [
            np.searchsorted(plan.batch.now[rows], instances) for plan, rows in zip(plans, chosen, strict=True)
        ]
        # A point with no newly scored row would pass off an old score as a new one.
        scored = self.scored + np.sum(marks, axis=0)
        kept = scored > np.append(self.scored_at_point, scored[:-1])
        kept[-1] = True
        if len(scored) > 1:
            self.scored_at_point = int(scored[-2])
        self.instances, self.scored = until, int(scored[-1])

        rows = []
        for plan, baselines, where, ends in zip(plans, self.baselines, chosen, marks, strict=True):
            last, usual = baselines.predict(plan.batch)
            truth, weight = plan.truth[where], plan.batch.weight[where]
            rows.append(Marked(truth, weight, last[where], usual[where], ends[kept]))
        instances = instances[kept]
        times = np.full(len(instances), np.nan)
        if first.schema.time is not None:
            times = first.extras[first.schema.time][np.searchsorted(first.now, instances - 1)]
        return Marking(instances, times, rows, chosen)


def _scored_rows(plan: Plan) -> Ints | slice:
    scored = ((plan.batch.flags & PREDICT) != 0) & ~np.isnan(plan.truth)
    return slice(None) if scored.all() else np.flatnonzero(scored)
