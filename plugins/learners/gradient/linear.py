"""The one kernel behind all linear learners."""

import math
from typing import NamedTuple

from workbench.arrays import Floats, Ints
from workbench.batch import LEARN, PREDICT, Rows, Sparse
from workbench.compiled import lean_inline_helper, lean_kernel
from workbench.lanes import keep_loops_rolled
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
    margin_slopes,
    score_count,
    smooth_slopes,
    soften,
    vote,
)
from workbench.plugins.learners.gradient.vectors import add_row, dot, rounded_up, signed, squared_length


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
def step(
    model: Linear,
    encoder: Encoder,
    target: Target,
    rows: Rows,
    sparse: Sparse,
    inputs: Inputs,
    outputs: Outputs,
    votes: Floats,
) -> None:
    keep_loops_rolled()
    scores, chances, slopes = outputs
    for row in range(len(rows.y)):
        flags = rows.flags[row]
        if not flags & (PREDICT | LEARN):
            continue
        listed = encode(encoder, rows.x, sparse, row, inputs)
        _score(model, inputs, listed, scores, score_count(target))
        if target.is_class:
            soften(scores, score_count(target), chances)
        if flags & PREDICT:
            vote(target, scores, chances, votes, row)
        if not flags & LEARN:
            continue
        if admit(target, rows.y[row]):
            soften(scores, score_count(target), chances)  # A new slot's score is still zero.
        goal, loss = goal_of(target, rows.y[row]), 0.0
        if model.loss.kind == SMOOTH:
            smooth_slopes(target, goal, scores, chances, slopes)
        else:
            loss = margin_slopes(target, model.loss.margin, goal, scores, slopes)
        model.learned[0] += 1
        _learn(model, encoder, inputs, listed, slopes, score_count(target), loss, rows.weight[row])
        follow_scales(encoder, target.scaler, inputs, sparse, row, model.learned[0])


@lean_inline_helper
def _score(model: Linear, inputs: Inputs, listed: int, scores: Floats, count: int) -> None:
    for slot in range(count):
        scores[slot] = dot(model.dense.weights, slot, inputs.dense, len(inputs.dense))
    if count == 1:
        total = 0.0
        for entry in range(listed):
            total += inputs.values[entry] * model.listed.weights[inputs.listed[entry], 0]
        scores[0] += total
    else:
        for entry in range(listed):
            add_row(
                model.listed.weights, inputs.listed[entry], inputs.values[entry], scores, rounded_up(count)
            )


@lean_inline_helper
def _learn(
    model: Linear,
    encoder: Encoder,
    inputs: Inputs,
    listed: int,
    slopes: Floats,
    count: int,
    loss: float,
    weight: float,
) -> None:
    optimiser, pace = model.optimiser, model.pace
    correction = unbiased_rate(optimiser, 1.0, model.learned[0])
    dense_rate = correction * rate_after(pace.dense, model.learned[0])
    reach = dense_rate * squared_length(inputs.dense)
    for entry in range(listed):
        encoder.seen[inputs.listed[entry]] += 1.0
        inputs.rates[entry] = correction * rate_after(pace.listed, encoder.seen[inputs.listed[entry]])
        reach += inputs.rates[entry] * inputs.values[entry] ** 2
    # With several scores, the true class and its rival both move.
    allowed = loss / min(count, 2) if pace.stops_at_margin else pace.reach
    force = min(weight, allowed / reach)
    for slot in range(count):
        if slopes[slot] != 0.0 or not is_plain(optimiser):
            factor = force * slopes[slot]
            descend(optimiser, model.dense, slot, inputs.dense, len(inputs.dense), factor, dense_rate, 1)
    if count == 1 and is_plain(optimiser):
        for entry in range(listed):
            change = force * inputs.values[entry] * inputs.rates[entry]
            model.listed.weights[inputs.listed[entry], 0] -= change * slopes[0]
    else:
        for entry in range(listed):
            row, factor = signed(inputs.listed[entry]), force * inputs.values[entry]
            descend(optimiser, model.listed, row, slopes, rounded_up(count), factor, inputs.rates[entry], 0)
