"""What can be predicted from past labels alone. The kappas measure learners against these."""

import numpy as np

from workbench.arrays import Flags, Floats, padded
from workbench.batch import LEARN, Batch
from workbench.compiled import lean_kernel
from workbench.state import Stateful


class Baselines(Stateful):
    def __init__(self) -> None:
        self.latest = np.zeros(2)
        self.weights = np.zeros(1)

    def predict(self, batch: Batch) -> tuple[Floats, Floats]:
        """For each row, the last label learned and the usual one: the majority class, or the mean."""
        self.weights = padded(self.weights, batch.schema.outputs)
        last, usual = np.empty(len(batch)), np.empty(len(batch))
        are_classes = batch.schema.task == "classification"
        _follow(self.latest, self.weights, are_classes, batch.y, batch.weight, batch.flags, last, usual)
        return last, usual


@lean_kernel
def _follow(
    latest: Floats,
    weights: Floats,
    are_classes: bool,
    labels: Floats,
    weight: Floats,
    flags: Flags,
    lasts: Floats,
    usuals: Floats,
) -> None:
    last, usual = latest[0], latest[1]
    leader = np.uint32(usual if are_classes else 0)
    for row in range(len(labels)):
        lasts[row], usuals[row] = last, usual
        if not flags[row] & LEARN:
            continue
        last = labels[row]
        if are_classes:
            label = np.uint32(last)
            weights[label] += weight[row]
            lead = weights[label] - weights[leader]
            if (lead > 0) | ((lead == 0) & (label < leader)):
                leader, usual = label, last
        else:
            weights[0] += weight[row]
            usual += (last - usual) * (weight[row] / weights[0])
    latest[0], latest[1] = last, usual
