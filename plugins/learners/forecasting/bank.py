"""Many smoothers that follow one series, and vote by their recent errors at each lead.

Every smoother is judged one step ahead on every value. For longer leads, all of them put down a path now and
then, as a trial. Leads are judged in groups: 1, 2, 3 to 4, 5 to 8 and so on.
"""

from typing import NamedTuple

import numpy as np

from workbench.arrays import Floats, Ints
from workbench.batch import LEARN, RETURNS
from workbench.compiled import kernel, lean_helper, lean_inline_helper, lean_kernel
from workbench.kernels.vector_math import exp, log
from workbench.kernels.vector_memory import load, store
from workbench.kernels.vectors import (
    VECTOR_WIDTH,
    larger,
    largest,
    smaller,
    smallest,
    spread,
    total,
    where,
    whole_vectors,
)
from workbench.plugins.learners.forecasting.forecaster import Steps
from workbench.plugins.learners.forecasting.smoothing import (
    PRICE,
    Seen,
    project,
    refit_correction,
    update,
    within,
)

TRIALS = 4
COUNT, LOWEST, HIGHEST = range(3)
MEMORY = 300.0
"""About so many errors make up a loss."""
_TRUST_ONE_STEP, _TRUST_OWN_LEAD = 0.3, 1.2
_DOUBT_ONE_STEP, _DOUBT_OWN_LEAD = 1.1, 1.45
"""Each later group of leads divides the trust by this."""
_LEAST_WEIGHT = 1e-3
_FARTHEST_LEAD = 1_000
"""Across a longer gap, trends stop."""
_ROWS_BETWEEN_VOTES = 8


class Bank(NamedTuple):
    """Up to `errors`, the last axis is by smoother. Copies with an infinite price fill the last vector."""

    smoothers: Floats
    short: Floats
    """By phase, the shorter season's effect. With no such season there is one phase."""
    long: Floats
    losses: Floats
    """By group of leads, a fading sum of absolute errors."""
    weights: Floats
    trials: Floats
    """By trial and step."""
    errors: Floats
    """Scratch."""
    judged: Floats
    """By group of leads, the fading count of errors."""
    trial_slots: Ints
    """The slot after which each trial's path starts."""
    group_of: Ints
    """By lead less 1."""
    seen: Floats
    """The COUNT of the values, and the LOWEST and HIGHEST."""

    def only(self, chosen: Ints) -> "Bank":
        columns = np.append(chosen, np.full(whole_vectors(len(chosen)) - len(chosen), chosen[0]))
        by_smoother = self._fields[: self._fields.index("errors") + 1]
        bank = self._replace(**{name: getattr(self, name).take(columns, axis=-1) for name in by_smoother})
        bank.smoothers[PRICE, len(chosen) :], bank.weights[:, len(chosen) :] = np.inf, 0.0
        return bank


def new_bank(smoothers: Floats, short: Floats, long: Floats, horizon: int) -> Bank:
    """Its kernels need whole vectors, as `only` gives them."""
    count, group_of = smoothers.shape[1], np.ceil(np.log2(np.arange(1, horizon + 1))).astype(np.int64)
    groups = int(group_of[-1]) + 1
    return Bank(
        smoothers,
        short,
        long,
        losses=np.zeros((groups, count)),
        weights=np.ones((groups, count)),
        trials=np.zeros((TRIALS, horizon, count)),
        errors=np.zeros(count),
        judged=np.zeros(groups),
        trial_slots=np.full(TRIALS, 2**62),
        group_of=group_of,
        seen=np.array([0.0, np.inf, -np.inf]),
    )


@kernel
def follow(bank: Bank, steps: Steps, paths: Floats) -> None:
    """With no `paths` it only learns, and votes at the end."""
    _follow(bank, steps, paths, np.empty(bank.trials.shape[1:]))


@lean_helper
def _follow(bank: Bank, steps: Steps, paths: Floats, own_paths: Floats) -> None:
    is_alone = bank.smoothers[PRICE, 1] == np.inf
    for row in range(len(steps.y)):
        slot, lead = steps.slots[row], min(steps.leads[row], _FARTHEST_LEAD)
        if len(paths) and not steps.flags[row] & RETURNS:
            _forecast(bank, slot, lead, own_paths, paths[row])
        if not steps.flags[row] & LEARN:
            continue
        _learn(bank, slot, lead, steps.y[row])
        count = int(bank.seen[COUNT])
        if is_alone:
            continue
        _hold_trials(bank, slot, steps.y[row])
        is_due = count % _ROWS_BETWEEN_VOTES == 0 or count < 25 * _ROWS_BETWEEN_VOTES
        for first in range(0, len(bank.errors) * is_due, VECTOR_WIDTH):
            refit_correction(bank.smoothers, first, float(count))
        if is_due if len(paths) else row == len(steps.y) - 1:
            vote(bank)


@lean_inline_helper
def _forecast(bank: Bank, slot: int, lead: int, own_paths: Floats, path: Floats) -> None:
    last = len(path) - 1
    # Rates may be unstable, so no forecast strays far from the values so far.
    reach = (bank.seen[HIGHEST] - bank.seen[LOWEST]) * (1.0 + 3.0 * (lead + last) / bank.seen[COUNT])
    lowest, highest = bank.seen[LOWEST] - reach, bank.seen[HIGHEST] + reach
    for step in range(len(path)):
        path[step] = 0.0
    for first in range(0, len(bank.errors), VECTOR_WIDTH):
        weights = spread(0.0)
        for group in range(len(bank.weights)):
            weights += load(bank.weights, (group, first))
        if total(weights) > 0.0:
            project(bank.smoothers, first, (bank.short, bank.long), slot, lead, own_paths)
            for step in range(len(path)):
                weights = load(bank.weights, (bank.group_of[min(lead - 1 + step, last)], first))
                path[step] += total(weights * within(load(own_paths, (step, first)), lowest, highest))


@lean_inline_helper
def _learn(bank: Bank, slot: int, lead: int, value: float) -> None:
    short_phase, long_phase = slot % len(bank.short), slot % len(bank.long)
    bank.seen[LOWEST], bank.seen[HIGHEST] = min(bank.seen[LOWEST], value), max(bank.seen[HIGHEST], value)
    span, count = bank.seen[HIGHEST] - bank.seen[LOWEST], bank.seen[COUNT]
    per_error = 1.0 / bank.judged[0] if count > 4.0 else 0.0
    for first in range(0, len(bank.errors), VECTOR_WIDTH):
        short, long = load(bank.short, (short_phase, first)), load(bank.long, (long_phase, first))
        seen = Seen(count, span, load(bank.losses, (0, first)) * per_error)
        forecast, short, long = update(bank.smoothers, first, short, long, lead, value, seen)
        store(bank.errors, (first,), abs(value - forecast))
        if len(bank.short) > 1:
            store(bank.short, (short_phase, first), short)
        if len(bank.long) > 1:
            store(bank.long, (long_phase, first), long)
    bank.seen[COUNT] += 1.0
    if count:
        _judge(bank, 0)


@lean_inline_helper
def _hold_trials(bank: Bank, slot: int, value: float) -> None:
    horizon, count = len(bank.group_of), int(bank.seen[COUNT])
    for trial in range(TRIALS):
        step = slot - bank.trial_slots[trial] - 1
        if 1 <= step < horizon:
            for first in range(0, len(bank.errors), VECTOR_WIDTH):
                store(bank.errors, (first,), abs(value - load(bank.trials, (trial, step, first))))
            _judge(bank, bank.group_of[step])
    stride = horizon // TRIALS + 1
    if horizon > 1 and count % stride == 0:
        trial = count // stride % TRIALS
        bank.trial_slots[trial] = slot
        for first in range(0, len(bank.errors), VECTOR_WIDTH):
            project(bank.smoothers, first, (bank.short, bank.long), slot + 1, 1, bank.trials[trial])


@lean_inline_helper
def _judge(bank: Bank, group: int) -> None:
    """Add `errors` to the losses. A wild value, which all of them miss, would blur the differences."""
    least, lowest_loss, fading = spread(np.inf), spread(np.inf), 1.0 - 1.0 / MEMORY
    for first in range(0, len(bank.errors), VECTOR_WIDTH):
        least = smaller(load(bank.errors, (first,)), least)
        lowest_loss = smaller(load(bank.losses, (group, first)), lowest_loss)
    usual = smallest(lowest_loss) / bank.judged[group] if bank.judged[group] > 4.0 else 0.0
    excess = max(smallest(least) - 10.0 * usual, 0.0) if usual > 0.0 else 0.0
    for first in range(0, len(bank.errors), VECTOR_WIDTH):
        error = smaller(load(bank.errors, (first,)) - excess, 1e300)
        store(bank.losses, (group, first), fading * load(bank.losses, (group, first)) + error)
    bank.judged[group] = fading * bank.judged[group] + 1.0


@lean_kernel
def vote(bank: Bank) -> None:
    """Weights are tempered likelihoods. Errors at long leads overlap, and so are less evidence."""
    weights, vectors = bank.weights, range(0, len(bank.errors), VECTOR_WIDTH)
    trust_one_step, trust_own = bank.judged[0] * _TRUST_ONE_STEP, bank.judged[0] * _TRUST_OWN_LEAD
    for group in range(len(weights)):
        best, kept = spread(-np.inf), spread(0.0)
        for first in vectors:
            misfit = trust_one_step * log(load(bank.losses, (0, first)) + 1e-300)
            misfit += trust_own * log(load(bank.losses, (group, first)) + 1e-300)
            score = 0.0 - misfit - load(bank.smoothers, (PRICE, first))
            store(weights, (group, first), score)
            best = larger(score, best)
        for first in vectors:
            weight = exp(load(weights, (group, first)) - largest(best))
            store(weights, (group, first), where(weight > _LEAST_WEIGHT, weight, 0.0))
            kept += load(weights, (group, first))
        for first in vectors:
            store(weights, (group, first), load(weights, (group, first)) / total(kept))
        trust_one_step, trust_own = trust_one_step / _DOUBT_ONE_STEP, trust_own / _DOUBT_OWN_LEAD
