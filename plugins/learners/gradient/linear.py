"""The kernels behind all linear learners."""

import math
from typing import NamedTuple

import numpy as np

from workbench.arrays import Floats, Ints
from workbench.batch import LEARN, PREDICT, Rows, Sparse
from workbench.compiled import lean_inline_helper, lean_kernel
from workbench.lane_memory import keep_loops_rolled, load, store
from workbench.lanes import LANES, lane_numbers, multiply_add, spread, total, where
from workbench.plugins.learners.gradient.inputs import Encoder, Inputs, encode, follow_scales
from workbench.plugins.learners.gradient.optimisers import (
    Optimiser,
    Parameters,
    Rate,
    descend,
    is_plain,
    rate_after,
    unbiased_rate,
)
from workbench.plugins.learners.gradient.targets import (
    SMOOTH,
    Loss,
    Outputs,
    Target,
    admit,
    goal_of,
    margin_slope,
    margin_slopes,
    score_count,
    smooth_slope,
    smooth_slopes,
    soften,
    two_chances,
    vote,
    vote_by_one,
)
from workbench.plugins.learners.gradient.vectors import add_row, dot, rounded_up, signed


class Pace(NamedTuple):
    dense: Rate
    listed: Rate
    reach: float = math.inf
    """Steps are cut short so that a score moves by at most this many times its slope."""
    stops_at_margin: bool = False
    """Whether steps are cut short where the loss reaches zero, as in passive-aggressive learning."""


class Linear(NamedTuple):
    loss: Loss
    optimiser: Optimiser
    pace: Pace
    dense: Parameters
    """A row per score."""
    listed: Parameters
    """A row per input, so that an input's weights lie together."""
    learned: Ints
    """One number: the rows learned."""


@lean_kernel
def step_with_one_score(
    model: Linear, encoder: Encoder, target: Target, rows: Rows, sparse: Sparse, inputs: Inputs, votes: Floats
) -> int:
    """For a number, or up to two classes. Stops at the row that brings a third, and returns it."""
    keep_loops_rolled()
    for row in range(len(rows.y)):
        flags, label = rows.flags[row], rows.y[row]
        if not flags & (PREDICT | LEARN):
            continue
        learns = flags & LEARN != 0
        if learns and target.known[0] == 2 and target.slot_of[np.uint32(label)] < 0:
            return row
        listed = encode(encoder, rows.x, sparse, row, inputs, learns)
        score = _only_score(model, inputs, listed)
        chances = two_chances(score) if target.is_class else (0.0, 0.0)
        if flags & PREDICT:
            vote_by_one(target, score, chances, votes, row)
        if not learns:
            continue
        admit(target, label)
        goal = goal_of(target, label)
        if model.loss.kind == SMOOTH:
            slope, loss = smooth_slope(target, goal, score, chances[0]), 0.0
        else:
            slope, loss = margin_slope(target, model.loss.margin, goal, score)
        _count(model, encoder, inputs, listed)
        if slope != 0.0 or not is_plain(model.optimiser):
            force, rate = _step_size(model, inputs, listed, loss, rows.weight[row])
            _move_only_score(model, inputs, listed, force * slope, rate)
        follow_scales(encoder, target.scaler, sparse, row, model.learned[0])
    return len(rows.y)


@lean_kernel
def step_with_scores(
    model: Linear,
    encoder: Encoder,
    target: Target,
    rows: Rows,
    sparse: Sparse,
    inputs: Inputs,
    outputs: Outputs,
    votes: Floats,
    start: int,
) -> None:
    """With a score for each class, from a row on."""
    keep_loops_rolled()
    (scores, chances, slopes), optimiser = outputs, model.optimiser
    for row in range(max(start, 0), len(rows.y)):
        flags, label = rows.flags[row], rows.y[row]
        if not flags & (PREDICT | LEARN):
            continue
        listed = encode(encoder, rows.x, sparse, row, inputs, flags & LEARN != 0)
        _score(model, inputs, listed, scores, target.known[0])
        soften(scores, score_count(target), chances)
        if flags & PREDICT:
            vote(target, scores, chances, votes, row)
        if not flags & LEARN:
            continue
        if admit(target, label):
            soften(scores, target.known[0], chances)  # A new slot's score is still zero.
        count, goal, loss = target.known[0], goal_of(target, label), 0.0
        if model.loss.kind == SMOOTH:
            smooth_slopes(target, goal, scores, chances, slopes)
        else:
            # The true class and its rival both move.
            loss = margin_slopes(model.loss.margin, int(goal), scores, count, slopes) / 2
        _count(model, encoder, inputs, listed)
        force, rate = _step_size(model, inputs, listed, loss, rows.weight[row])
        for slot in range(count):
            if slopes[slot] != 0.0 or not is_plain(optimiser):
                factor = force * slopes[slot]
                descend(optimiser, model.dense, slot, inputs.dense, len(inputs.dense), factor, rate, 1)
        for entry in range(listed):
            at, factor = signed(inputs.listed[entry]), force * inputs.values[entry]
            descend(optimiser, model.listed, at, slopes, rounded_up(count), factor, inputs.rates[entry], 0)
        follow_scales(encoder, target.scaler, sparse, row, model.learned[0])


@lean_inline_helper
def _only_score(model: Linear, inputs: Inputs, listed: int) -> float:
    score = dot(model.dense.weights, 0, inputs.dense, len(inputs.dense) & -LANES)
    for entry in range(listed):
        score += inputs.values[entry] * model.listed.weights[inputs.listed[entry], 0]
    return score


@lean_inline_helper
def _move_only_score(model: Linear, inputs: Inputs, listed: int, slope: float, dense_rate: float) -> None:
    optimiser, values, rates = model.optimiser, inputs.values, inputs.rates
    descend(optimiser, model.dense, 0, inputs.dense, len(inputs.dense) & -LANES, slope, dense_rate, 1)
    if is_plain(optimiser):
        for entry in range(listed):
            model.listed.weights[inputs.listed[entry], 0] -= values[entry] * rates[entry] * slope
    else:
        for entry in range(listed):
            at = signed(inputs.listed[entry])
            descend(optimiser, model.listed, at, values[entry:], 1, slope, rates[entry], 0)


@lean_inline_helper
def _score(model: Linear, inputs: Inputs, listed: int, scores: Floats, count: int) -> None:
    for slot in range(count):
        scores[slot] = dot(model.dense.weights, slot, inputs.dense, len(inputs.dense) & -LANES)
    for entry in range(listed):
        add_row(model.listed.weights, inputs.listed[entry], inputs.values[entry], scores, rounded_up(count))


@lean_inline_helper
def _count(model: Linear, encoder: Encoder, inputs: Inputs, listed: int) -> None:
    """Count a learned row, and leave in `inputs.rates` how often each listed input has been seen."""
    model.learned[0] += 1
    for entry in range(listed):
        at = inputs.listed[entry]
        inputs.rates[entry] = encoder.seen[at] = encoder.seen[at] + 1.0


@lean_inline_helper
def _step_size(model: Linear, inputs: Inputs, listed: int, loss: float, weight: float) -> tuple[float, float]:
    """The row's weight, or less if its step is cut short, and the dense rate. Turns counts into rates."""
    pace, correction = model.pace, unbiased_rate(model.optimiser, 1.0, model.learned[0])
    dense_rate, reaches = correction * rate_after(pace.dense, model.learned[0]), spread(0.0)
    for start in range(0, len(inputs.dense), LANES):
        reaches = multiply_add(load(inputs.dense, (start,)), load(inputs.dense, (start,)), reaches)
    reaches *= dense_rate
    for start in range(0, listed, LANES):
        values = load(inputs.values, (start,))
        rates = correction * rate_after(pace.listed, load(inputs.rates, (start,)))
        store(inputs.rates, (start,), rates)
        reaches += where(lane_numbers() < listed - start, rates * values * values, 0.0)
    allowed = max(loss, 0.0) if pace.stops_at_margin else pace.reach
    return min(weight, allowed / total(reaches)), dense_rate
