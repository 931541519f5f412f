"""What a gradient learner's scores mean, and the losses that judge them.

Classes take slots in the order in which they are first learned, so one that is only declared
changes nothing. Up to two classes share one score, the first one's lead; more have a score each.
"""

import math
from typing import NamedTuple

import numpy as np

from workbench.arrays import Floats, Ints, padded
from workbench.compiled import lean_inline_helper
from workbench.lane_math import exp
from workbench.lanes import (
    LANES,
    in_lane,
    lane_numbers,
    larger,
    load,
    spread,
    store,
    total,
    where,
    whole_lanes,
)
from workbench.plugins.learners.gradient.scaling import Scaler, new_scaler, note, offsets_of, scaled, unscaled
from workbench.schema import Schema

SMOOTH, MARGIN = range(2)
"""Kinds of loss: log loss or squared error; hinge loss or absolute error."""

DIVERGED = 1e9
"""An unscaled model has diverged when it predicts this many times the largest target."""


class Target(NamedTuple):
    is_class: bool
    slot_of: Ints
    """By class; -1 if not yet learned."""
    class_of: Ints
    known: Ints
    """One number: the slots in use."""
    scaler: Scaler
    largest: Floats
    """One number: the greatest magnitude of a scaled target."""


class Loss(NamedTuple):
    kind: int
    margin: float
    """The lead that the true class must have, or the error in a number that is let pass."""


class Outputs(NamedTuple):
    """Room for one row's scores, their probabilities, and the loss's derivative by each."""

    scores: Floats
    chances: Floats
    slopes: Floats


def room_for_outputs(target: Target) -> Outputs:
    return Outputs(*np.zeros((3, whole_lanes(len(target.slot_of)))))


def new_target(schema: Schema, scales: bool) -> Target:
    slot_of, class_of, known = (np.zeros(length, np.int64) for length in (0, 0, 1))
    is_class = schema.task == "classification"
    empty = Target(is_class, slot_of, class_of, known, new_scaler(LANES, scales), np.ones(1))
    return with_classes(empty, schema)


def with_classes(target: Target, schema: Schema) -> Target:
    return target._replace(
        slot_of=padded(target.slot_of, schema.outputs, fill=-1),
        class_of=padded(target.class_of, schema.outputs),
    )


def most_scores(schema: Schema) -> int:
    return whole_lanes(schema.outputs) if schema.outputs > 2 else 1


@lean_inline_helper
def score_count(target: Target) -> int:
    return target.known[0] if target.known[0] > 2 else 1


@lean_inline_helper
def admit(target: Target, label: float) -> bool:
    """Give a class its slot. Returns whether it is new."""
    if not target.is_class or target.slot_of[int(label)] >= 0:
        return False
    target.slot_of[int(label)] = target.known[0]
    target.class_of[target.known[0]] = int(label)
    target.known[0] += 1
    return True


@lean_inline_helper
def goal_of(target: Target, label: float) -> float:
    """A class's slot, or a number on the scale of the scores. The number counts toward that scale."""
    if target.is_class:
        return float(target.slot_of[int(label)])
    offsets = offsets_of(target.scaler, 0, where(lane_numbers() == 0.0, label, np.nan))
    goal = in_lane(scaled(target.scaler, 0, offsets), 0)
    note(target.scaler, 0, offsets)
    target.largest[0] = max(target.largest[0], abs(goal))
    return goal


@lean_inline_helper
def soften(scores: Floats, count: int, chances: Floats) -> None:
    """The probability of each slot."""
    if count == 1:
        odds = math.exp(-_bounded(scores[0]))
        chances[0] = 1.0 / (1.0 + odds)
        chances[1] = odds * chances[0]
        return
    highest, sums = scores[0], spread(0.0)
    for slot in range(count):
        highest = max(highest, scores[slot])
    for start in range(0, count, LANES):
        leads = load(scores, (start,)) - highest
        odds = where(lane_numbers() < count - start, exp(larger(leads, -100.0)), 0.0)
        store(chances, (start,), odds + 0.0 * leads)  # Keeps a NaN, so that divergence shows.
        sums += odds
    share = 1.0 / total(sums)
    for start in range(0, count, LANES):
        store(chances, (start,), load(chances, (start,)) * share)


@lean_inline_helper
def _bounded(score: float) -> float:
    """Kept clear of overflow and underflow. NaN passes, so that divergence shows."""
    return math.copysign(100.0, score) if abs(score) > 100.0 else score


@lean_inline_helper
def vote(target: Target, scores: Floats, chances: Floats, votes: Floats, row: int) -> None:
    if target.is_class:
        for slot in range(target.known[0]):
            votes[row, target.class_of[slot]] = chances[slot]
    elif abs(scores[0]) < DIVERGED * target.largest[0]:
        votes[row, 0] = unscaled(target.scaler, 0, scores[0])
    else:
        votes[row, 0] = np.nan


@lean_inline_helper
def smooth_slopes(target: Target, goal: float, scores: Floats, chances: Floats, slopes: Floats) -> None:
    """The derivative by each score of the log loss, or of half the squared error."""
    if not target.is_class:
        slopes[0] = scores[0] - goal
    elif score_count(target) == 1:
        slopes[0] = chances[0] - (1.0 - goal)
    else:
        for start in range(0, score_count(target), LANES):
            truth = where(lane_numbers() == goal - start, 1.0, 0.0)
            store(slopes, (start,), load(chances, (start,)) - truth)


@lean_inline_helper
def margin_slopes(target: Target, margin: float, goal: float, scores: Floats, slopes: Floats) -> float:
    """The same for the hinge loss (Crammer and Singer, 2001) or the absolute error. Returns the loss."""
    count = score_count(target)
    if not target.is_class:
        loss = abs(scores[0] - goal) - margin
        slopes[0] = math.copysign(1.0, scores[0] - goal) if loss > 0.0 else 0.0
    elif count == 1:
        sign = 1.0 - 2.0 * goal
        loss = margin - sign * scores[0]
        slopes[0] = -sign if loss >= 0.0 else 0.0
    else:
        truth = int(goal)
        rival = int(truth == 0)
        for slot in range(count):
            slopes[slot] = 0.0
            if slot != truth and scores[slot] > scores[rival]:
                rival = slot
        loss = margin - scores[truth] + scores[rival]
        if loss >= 0.0:
            slopes[truth], slopes[rival] = -1.0, 1.0
    return max(loss, 0.0)
