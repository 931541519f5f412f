"""The kernels behind all linear learners."""

import math
from typing import NamedTuple

import numpy as np

from workbench.arrays import Floats, Ints, aligned
from workbench.batch import LEARN, PREDICT, Rows, Sparse
from workbench.compiled import lean_inline_helper, lean_kernel
from workbench.lane_memory import keep_loops_rolled, load, picked, store, totals
from workbench.lanes import LANES, fused, lane_numbers, largest, multiply_add, spread, total, where
from workbench.plugins.learners.gradient.inputs import Encoder, Tile, encode, fit_tile, follow_scales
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
    vote,
    vote_by_one,
)
from workbench.plugins.learners.gradient.vectors import add_row, add_to_row, dot, rounded_up, signed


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


class LastStep(NamedTuple):
    """The step that the only score's dense weights are still owed.

    It is taken while the next row is scored, so that most of that score need not wait for it.
    """

    inputs: Floats
    factor: Floats
    """One number."""


class Steps(NamedTuple):
    """Room for the lengths of a tile's steps."""

    dense_rates: Floats
    stiffness: Floats
    """For each row, one over how far a step of slope 1 would move its own score."""
    listed_rates: Floats


def room_for_steps(tile: Tile) -> Steps:
    return Steps(*aligned((2, len(tile.ordinals))), np.zeros(len(tile.values)))


@lean_kernel
def step_with_one_score(
    model: Linear,
    encoder: Encoder,
    target: Target,
    last: LastStep,
    tile: Tile,
    steps: Steps,
    rows: Rows,
    sparse: Sparse,
    votes: Floats,
) -> int:
    """For a number, or up to two classes. Stops at the row that brings a third, and returns it."""
    keep_loops_rolled()
    first, stop = 0, _third_class(target, rows) if len(target.slot_of) > 2 else len(rows.y)
    owed = last.factor[0]
    while first < stop:
        before = model.learned[0]
        count = min(fit_tile(encoder, rows, first, before, tile), stop - first)
        _prepare(model, encoder, rows, sparse, first, count, tile, steps)
        for place in range(count):
            row = np.uint64(first + place)
            score = _only_score(model, tile, place, last.inputs, owed, rows.flags[row] & LEARN != 0)
            if rows.flags[row] & PREDICT:
                vote_by_one(target, score, votes, row)
            if not rows.flags[row] & LEARN:
                continue
            admit(target, rows.y[row])
            goal, allowed = goal_of(target, rows.y[row]), model.pace.reach
            if model.loss.kind == SMOOTH:
                slope = smooth_slope(target, goal, score)
            else:
                slope, loss = margin_slope(target, model.loss.margin, goal, score)
                allowed = _allowed_reach(model.pace, loss)
            force = min(rows.weight[row], allowed * steps.stiffness[place])
            owed = _move_only_score(model, tile, steps, place, force, slope)
        follow_scales(encoder, target.scaler, before, model.learned[0])
        first += count
    last.factor[0] = owed
    return stop


@lean_kernel
def step_with_scores(
    model: Linear,
    encoder: Encoder,
    target: Target,
    last: LastStep,
    tile: Tile,
    steps: Steps,
    outputs: Outputs,
    rows: Rows,
    sparse: Sparse,
    votes: Floats,
    first: int,
) -> None:
    """With a score for each class, from a row on."""
    keep_loops_rolled()
    scores, chances, slopes = outputs
    add_to_row(model.dense.weights, 0, last.factor[0], last.inputs, len(last.inputs))
    first, last.factor[0] = max(first, 0), 0.0
    while first < len(rows.y):
        before = model.learned[0]
        count = fit_tile(encoder, rows, first, before, tile)
        _prepare(model, encoder, rows, sparse, first, count, tile, steps)
        for place in range(count):
            row = np.uint64(first + place)
            _score(model, tile, place, scores, target.known[0])
            soften(scores, score_count(target), chances)
            if rows.flags[row] & PREDICT:
                vote(target, scores, chances, votes, row)
            if not rows.flags[row] & LEARN:
                continue
            if admit(target, rows.y[row]):
                soften(scores, target.known[0], chances)  # A new slot's score is still zero.
            goal, loss = goal_of(target, rows.y[row]), 0.0
            if model.loss.kind == SMOOTH:
                smooth_slopes(target, goal, scores, chances, slopes)
            else:
                # The true class and its rival both move.
                loss = margin_slopes(model.loss.margin, int(goal), scores, target.known[0], slopes) / 2
            force = min(rows.weight[row], _allowed_reach(model.pace, loss) * steps.stiffness[place])
            _move_scores(model, tile, steps, place, force, slopes, target.known[0])
        follow_scales(encoder, target.scaler, before, model.learned[0])
        first += count


@lean_inline_helper
def _third_class(target: Target, rows: Rows) -> int:
    """The row that brings it, or the end."""
    one = float(target.class_of[0]) if target.known[0] > 0 else -1.0
    other = float(target.class_of[1]) if target.known[0] > 1 else -1.0
    for row in range(len(rows.y)):
        label = rows.y[row]
        if (label != one) & (label != other) & (rows.flags[row] & LEARN != 0):
            if min(one, other) >= 0.0:
                return row
            one, other = label, max(one, other)
    return len(rows.y)


@lean_inline_helper
def _prepare(
    model: Linear,
    encoder: Encoder,
    rows: Rows,
    sparse: Sparse,
    first: int,
    count: int,
    tile: Tile,
    steps: Steps,
) -> None:
    """All that does not wait for the weights: the inputs, their counts and their rates."""
    encode(encoder, rows.x, sparse, first, count, tile)
    for start in range(0, count, LANES):
        ordinals = where(lane_numbers() < count - start, load(tile.ordinals, (start,)), 0.0)
        model.learned[0] = max(model.learned[0], int(largest(ordinals)))
        rates = rate_after(model.pace.dense, ordinals)
        store(steps.dense_rates, (start,), rates)
        store(steps.stiffness, (start,), rates * totals(tile.squares, start * LANES))
    if tile.starts[count]:
        _rate_listed(model.pace.listed, encoder.seen, tile, count, steps)
    for start in range(0, count, LANES):
        store(steps.stiffness, (start,), 1.0 / load(steps.stiffness, (start,)))


@lean_inline_helper
def _rate_listed(rate: Rate, seen: Floats, tile: Tile, count: int, steps: Steps) -> None:
    """Count the listed inputs, give each its rate, and add how far they would move their row's score."""
    rates = steps.listed_rates
    for place in range(count):
        added = min(tile.ordinals[place], 1.0)
        for entry in range(tile.starts[place], tile.starts[place + 1]):
            rates[entry] = seen[tile.listed[entry]] = seen[tile.listed[entry]] + added
    for start in range(0, signed(tile.starts[count]), LANES):
        store(rates, (start,), rate_after(rate, load(rates, (start,))))
    for place in range(count):
        end, reaches = signed(tile.starts[place + 1]), spread(0.0)
        for start in range(signed(tile.starts[place]), end, LANES):
            values = load(tile.values, (start,))
            reaches += where(lane_numbers() < end - start, load(rates, (start,)) * values * values, 0.0)
        steps.stiffness[place] += total(reaches)


@lean_inline_helper
def _allowed_reach(pace: Pace, loss: float) -> float:
    return max(loss, 0.0) if pace.stops_at_margin else pace.reach


@lean_inline_helper
def _only_score(model: Linear, tile: Tile, place: int, last: Floats, owed: float, is_learned: bool) -> float:
    """A row that is learned also settles the step that is owed, and becomes the last one."""
    sums = overlaps = spread(0.0)
    for start in range(0, len(last), LANES):
        weights, earlier = load(model.dense.weights, (0, start)), load(last, (start,))
        inputs = load(tile.dense, (place, start))
        sums, overlaps = multiply_add(weights, inputs, sums), multiply_add(earlier, inputs, overlaps)
        if is_learned:
            store(model.dense.weights, (0, start), multiply_add(earlier, owed, weights))
            store(last, (start,), inputs)
    end = signed(tile.starts[place + 1])
    for start in range(signed(tile.starts[place]), end, LANES):
        weights = picked(model.listed.weights.T, 0, tile.listed, np.uint64(start))
        sums += where(lane_numbers() < end - start, weights * load(tile.values, (start,)), 0.0)
    return fused(owed, total(overlaps), total(sums))


@lean_inline_helper
def _move_only_score(
    model: Linear, tile: Tile, steps: Steps, place: int, force: float, slope: float
) -> float:
    """Returns the factor of the row's dense inputs that is left owing."""
    optimiser, values, rates, push = model.optimiser, tile.values, steps.listed_rates, force * slope
    if is_plain(optimiser):
        if tile.starts[place] != tile.starts[place + 1] and slope != 0.0:
            for entry in range(tile.starts[place], tile.starts[place + 1]):
                model.listed.weights[tile.listed[entry], 0] -= values[entry] * rates[entry] * push
        return -force * steps.dense_rates[place] * slope
    correction, dense = unbiased_rate(optimiser, 1.0, int(tile.ordinals[place])), tile.dense[place]
    descend(optimiser, model.dense, 0, dense, len(dense), push, correction * steps.dense_rates[place], 1)
    for entry in range(tile.starts[place], tile.starts[place + 1]):
        descend(
            optimiser,
            model.listed,
            signed(tile.listed[entry]),
            values[entry:],
            1,
            push,
            correction * rates[entry],
            0,
        )
    return 0.0


@lean_inline_helper
def _score(model: Linear, tile: Tile, place: int, scores: Floats, count: int) -> None:
    for slot in range(count):
        scores[slot] = dot(model.dense.weights, slot, tile.dense[place], tile.dense.shape[1] & -LANES)
    for entry in range(tile.starts[place], tile.starts[place + 1]):
        add_row(model.listed.weights, tile.listed[entry], tile.values[entry], scores, rounded_up(count))


@lean_inline_helper
def _move_scores(
    model: Linear, tile: Tile, steps: Steps, place: int, force: float, slopes: Floats, count: int
) -> None:
    optimiser, correction = model.optimiser, unbiased_rate(model.optimiser, 1.0, int(tile.ordinals[place]))
    dense, rate = tile.dense[place], correction * steps.dense_rates[place]
    for slot in range(count):
        if slopes[slot] != 0.0 or not is_plain(optimiser):
            descend(optimiser, model.dense, slot, dense, len(dense) & -LANES, force * slopes[slot], rate, 1)
    for entry in range(tile.starts[place], tile.starts[place + 1]):
        at, factor = signed(tile.listed[entry]), force * tile.values[entry]
        descend(
            optimiser,
            model.listed,
            at,
            slopes,
            rounded_up(count),
            factor,
            correction * steps.listed_rates[entry],
            0,
        )
