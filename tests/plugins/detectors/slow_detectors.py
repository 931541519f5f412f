"""Slow, obvious twins of the detectors. Each takes errors and yields a signal for each."""

from math import inf, log, sqrt
from statistics import NormalDist

import numpy as np

from workbench.detector import DRIFT, STABLE, WARNING


def _mean(values):
    return sum(values) / len(values)


def _graded(is_drift, is_warning):
    return DRIFT if is_drift else WARNING if is_warning else STABLE


def _bernstein_bound(values, scarcity, delta):
    confidence = log(2 * log(len(values)) / delta)
    return sqrt(2 * scarcity * values.var() * confidence) + 2 / 3 * confidence * scarcity


class SlowWindow:
    """ADWIN's window, with every value kept and buckets merged after each."""

    def __init__(self, delta):
        self.delta, self.values, self.sizes, self.seen = delta, [], [], 0

    def add(self, value):
        self.values.append(value)
        self.sizes.append(1)
        self.seen += 1
        size = 1
        while self.sizes.count(size) > 5:
            oldest = self.sizes.index(size)
            size *= 2
            self.sizes[oldest : oldest + 2] = [size]
        was_cut = False
        while self.seen % 32 == 0 and self._parts_differ():
            del self.values[: self.sizes.pop(0)]
            was_cut = True
        return was_cut

    def _parts_differ(self):
        values = np.array(self.values)
        for border in np.cumsum(self.sizes):
            older, newer = values[:border], values[border:]
            if min(len(older), len(newer)) >= 7:
                scarcity = 1 / (len(older) - 4) + 1 / (len(newer) - 4)
                if abs(older.mean() - newer.mean()) > _bernstein_bound(values, scarcity, self.delta):
                    return True
        return False


def adwin(recipe, errors):
    window = SlowWindow(recipe.delta)
    for error in errors:
        before = _mean([*window.values, error])
        yield _graded(window.add(error) and _mean(window.values) > before, False)


def _chart(recipe, seen, best, warm_up):
    rate = _mean(seen)
    deviation = sqrt(rate * (1 - rate) / len(seen))
    if len(seen) >= warm_up and rate + deviation <= sum(best):
        best = rate, deviation
    levels = recipe.drift_level, recipe.warning_level
    return best, _graded(*(rate + deviation > best[0] + level * best[1] for level in levels))


def ddm(recipe, errors):
    seen, best = [], (inf, 0)
    for error in errors:
        seen.append(error)
        best, signal = _chart(recipe, seen, best, recipe.warm_up - 1)
        if signal == DRIFT:
            seen, best = [], (inf, 0)
        yield signal


def rddm(recipe, errors):
    seen, kept, best, warned = [], [], (inf, 0), 0
    for error in errors:
        seen.append(error)
        kept = [*kept, error][-recipe.kept_rows :]
        best, signal = _chart(recipe, seen, best, recipe.warm_up)
        if signal == WARNING and warned >= recipe.longest_warning:
            signal, warned = DRIFT, 0
        if signal == DRIFT:
            kept, seen, best = kept[-warned - 1 :], [], (inf, 0)
            for earlier in kept:
                seen.append(earlier)
                best, _ = _chart(recipe, seen, best, recipe.warm_up)
        elif signal == STABLE and len(seen) >= recipe.longest_concept:
            seen = list(kept)
        warned = warned + 1 if signal == WARNING else 0
        yield signal


def eddm(recipe, errors):
    rows, gaps, best, signal = 0, [], 0, STABLE
    for error in errors:
        rows += 1
        if error:
            gaps.append(rows - sum(gaps))
            spacing = np.mean(gaps) + 2 * np.std(gaps)
            best = max(best, spacing) if rows >= 30 else best
            ratio = spacing / best if len(gaps) > recipe.warm_up and best else 1
            signal = _graded(ratio < recipe.drift_ratio, ratio < recipe.warning_ratio)
        yield signal
        if signal == DRIFT:
            rows, gaps, best, signal = 0, [], 0, STABLE


def _sums(recipe, errors, fading, floor):
    seen, rise = [], 0
    for error in errors:
        seen.append(error)
        rise = max(floor, fading * rise + error - _mean(seen) - recipe.tolerance)
        signal = _graded(rise > recipe.threshold and len(seen) >= recipe.warm_up, False)
        if signal == DRIFT:
            seen, rise = [], 0
        yield signal


def cusum(recipe, errors):
    return _sums(recipe, errors, 1, 0)


def pagehinkley(recipe, errors):
    return _sums(recipe, errors, recipe.fading, -inf)


def hddma(recipe, errors):
    def slack(part):
        return sqrt(log(1 / recipe.drift_alpha) / (2 * len(part)))

    def bound(part, alpha):
        return sqrt((len(seen) - len(part)) / (2 * len(seen) * len(part)) * log(2 / alpha))

    seen = best = worst = []
    for error in errors:
        seen = [*seen, error]
        if not best or _mean(seen) + slack(seen) <= _mean(best) + slack(best):
            best = seen
        if not worst or _mean(seen) - slack(seen) >= _mean(worst) - slack(worst):
            worst = seen
        rise = _mean(seen) - _mean(best)
        signal = _graded(rise > bound(best, recipe.drift_alpha), rise > bound(best, recipe.warning_alpha))
        if signal == DRIFT or _mean(worst) - _mean(seen) > bound(worst, recipe.drift_alpha):
            seen = best = worst = []
        yield signal


def hddmw(recipe, errors):
    def faded(part):
        weights = (1 - recipe.newest_weight) ** np.arange(len(part))[::-1]
        weights[1:] *= recipe.newest_weight
        return weights @ part, weights @ weights

    def bound(squares, alpha):
        return sqrt(squares * log(1 / alpha) / 2)

    seen, cut, lowest = [], 0, inf
    for error in errors:
        seen.append(error)
        mean, squares = faded(seen)
        if mean + bound(squares, recipe.drift_alpha) < lowest:
            cut, lowest = len(seen), mean + bound(squares, recipe.drift_alpha)
            yield STABLE
            continue
        (before, first), (after, second) = faded(seen[:cut]), faded(seen[cut:])
        alphas = recipe.drift_alpha, recipe.warning_alpha
        signal = _graded(*(after - before > bound(first + second, alpha) for alpha in alphas))
        if signal == DRIFT:
            seen, lowest = [], inf
        yield signal


def stepd(recipe, errors):
    seen = []
    for error in errors:
        seen.append(error)
        if len(seen) < 2 * recipe.window or _mean(seen) in (0, 1):
            yield STABLE
            continue
        older, recent = seen[: -recipe.window], seen[-recipe.window :]
        rise, scarcity = _mean(recent) - _mean(older), 1 / len(older) + 1 / len(recent)
        score = (abs(rise) - scarcity / 2) / sqrt(_mean(seen) * (1 - _mean(seen)) * scarcity)
        chance = 2 * NormalDist().cdf(-score)
        if chance < recipe.drift_alpha:
            seen = []
        yield _graded(chance < recipe.drift_alpha, chance < recipe.warning_alpha) if rise > 0 else STABLE


def seed(recipe, errors):
    blocks, filling, added = [], [], 0
    for error in errors:
        filling.append(error)
        if len(filling) < recipe.block:
            yield STABLE
            continue
        blocks, filling, added = [*blocks, filling], [], added + 1
        if added > recipe.merge_every:
            added, room = 0, 0
            for newer in range(len(blocks) - 1, 0, -1):
                room += recipe.merge_step
                if abs(_mean(blocks[newer]) - _mean(blocks[newer - 1])) < room:
                    blocks[newer - 1] += blocks.pop(newer)
        values, border, signal = np.concatenate(blocks), 0, STABLE
        for newer in range(len(blocks) - 1, 0, -1):
            border -= len(blocks[newer])
            rise = values[border:].mean() - values[:border].mean()
            if abs(rise) > _bernstein_bound(values, 1 / -border + 1 / (len(values) + border), recipe.delta):
                blocks, signal = blocks[newer:], _graded(rise > 0, False)
                break
        yield signal


def kswin(recipe, errors):
    window = []
    for error in errors:
        window = [*window, int(error * 64 + 0.5)][-recipe.window :]
        older, recent = np.sort(window[: -recipe.recent]), np.sort(window[-recipe.recent :])
        if len(older) < len(recent):
            yield STABLE
            continue
        shares = [np.searchsorted(part, window, "right") / len(part) for part in (older, recent)]
        bound = sqrt(-log(recipe.alpha) / 2 * (1 / len(older) + 1 / len(recent)))
        signal = _graded(max(shares[0] - shares[1]) > bound, False)
        window = [] if signal == DRIFT else window
        yield signal


def accuracythreshold(recipe, errors):
    window, was_acceptable = [], False
    for error in errors:
        window = [*window, error][-recipe.window :]
        is_acceptable = len(window) == recipe.window and window.count(0) / len(window) >= recipe.threshold
        signal = _graded(was_acceptable and not is_acceptable, False)
        window, was_acceptable = [] if signal == DRIFT else window, is_acceptable
        yield signal
