from statistics import NormalDist

import numpy as np
from pydantic import Field

from workbench.arrays import Bools, Flags, Floats, Ints
from workbench.compiled import kernel
from workbench.detector import DRIFT, STABLE, Detector, Monitor
from workbench.errors import WorkbenchError
from workbench.schema import Column, Schema
from workbench.views import Reading

_QUANTILES = 10
_BINS = 33
_MISSING = _BINS - 1
_MOST_NAMED = 8


class FeatureShift(Detector):
    """Needs no labels: watches the features, and says which of them moved.

    Each window of rows is compared with a reference window, feature by feature, by a chi-squared test
    on deciles or categories and missing values. After an alarm, the next window is the reference.
    It cannot see a change of rule that leaves the features as they were.
    """

    group = "Watch the features"
    compiled = reads_features = True

    window: int = Field(500, ge=20, le=100_000)
    """Rows in the reference, and in each window that is compared with it."""

    alpha: float = Field(0.0001, ge=1e-100, lt=1)
    """The chance of a false alarm in each window, over all features together."""

    least_shift: float = Field(0.1, ge=0, lt=1)
    """The share of a feature's values that must have moved to another decile or category."""

    def start(self) -> Monitor:
        return FeatureMonitor(self, (Column("The value"),))

    def build(self, schema: Schema) -> Monitor:
        if not schema.features:
            raise WorkbenchError(
                f"{self.title} watches numeric and nominal columns, and this stream has only text or "
                "sparse features. Choose a detector that watches errors, such as ADWIN."
            )
        return FeatureMonitor(self, schema.features)


class FeatureMonitor(Monitor):
    def __init__(self, recipe: FeatureShift, features: tuple[Column, ...]) -> None:
        self.window, self.least_shift = recipe.window, recipe.least_shift
        self.critical = -NormalDist().inv_cdf(recipe.alpha / len(features))
        self.names = [column.name for column in features]
        self.is_nominal = np.array([column.type == "nominal" for column in features])
        self.first_rows = np.zeros((recipe.window, len(features)))
        self.edges = np.zeros((len(features), _QUANTILES))
        self.counts = np.zeros((2, len(features), _BINS), np.int64)
        """The reference's histograms, and the present window's."""
        self.seen = 0
        self.scores, self.shifts = np.zeros(len(features)), np.zeros(len(features))

    def scan(self, errors: Floats, signals: Flags) -> int:
        x, done = errors.reshape(len(errors), -1), 0
        while done < len(x):
            part = x[done : done + self.window - self.seen % self.window]
            if self.seen < self.window:
                self.first_rows[self.seen : self.seen + len(part)] = part
            else:
                _count(part, self.is_nominal, self.edges, self.counts[1])
            signals[done : done + len(part)] = STABLE
            self.seen, done = self.seen + len(part), done + len(part)
            if self.seen == self.window:
                self._take_reference()
            elif self.seen % self.window == 0:
                _compare(self.counts, self.scores, self.shifts)
                if len(self._moved()):
                    signals[done - 1], self.seen = DRIFT, 0
                    break
        return done

    def reading(self) -> Reading:
        most = int(self.scores.argmax())
        name = f"Largest shift ({self.names[most]}), in standard deviations"
        return Reading(name, float(self.scores[most]), {"drift": self.critical})

    def note(self) -> str:
        moved = sorted(self._moved(), key=lambda feature: -self.shifts[feature])
        named = [f"{self.names[each]} ({self.shifts[each]:.0%} of values)" for each in moved[:_MOST_NAMED]]
        more = f" and {len(moved) - _MOST_NAMED} more" if len(moved) > _MOST_NAMED else ""
        return f"Moved: {', '.join(named)}{more}."

    def _moved(self) -> Ints:
        return np.flatnonzero((self.scores > self.critical) & (self.shifts >= self.least_shift))

    def _take_reference(self) -> None:
        ordered = np.sort(self.first_rows, axis=0)
        known = (~np.isnan(ordered)).sum(axis=0)
        ranks = np.arange(1, _QUANTILES)[:, None] * known // _QUANTILES
        deciles = np.take_along_axis(ordered, ranks, axis=0)
        # An edge just below the first decile gives a constant column a bin of its own.
        below = np.nextafter(deciles[:1], -np.inf)
        self.edges = np.ascontiguousarray(np.vstack([below, deciles]).T)
        self.counts[:] = 0
        _count(self.first_rows, self.is_nominal, self.edges, self.counts[0])


@kernel
def _count(x: Floats, is_nominal: Bools, edges: Floats, counts: Ints) -> None:
    for row in range(len(x)):
        for feature in range(x.shape[1]):
            value, place = x[row, feature], 0
            if np.isnan(value):
                place = _MISSING
            elif is_nominal[feature]:
                place = int(value) % _MISSING
            else:
                for edge in range(_QUANTILES):
                    place += value > edges[feature, edge]
            counts[feature, place] += 1


@kernel
def _compare(counts: Ints, scores: Floats, shifts: Floats) -> None:
    """Give each feature its chi-squared as a normal score (Wilson and Hilferty), and empty the window."""
    for feature in range(len(scores)):
        chi_squared, freedom, moved, rows = 0.0, -1, 0, 0
        for place in range(_BINS):
            before, now = counts[0, feature, place], counts[1, feature, place]
            if before + now:
                chi_squared, freedom = chi_squared + (now - before) ** 2 / (before + now), freedom + 1
                moved, rows = moved + abs(now - before), rows + before + now
            counts[1, feature, place] = 0
        variance = 2.0 / (9.0 * freedom)
        score = ((chi_squared / freedom) ** (1.0 / 3.0) - 1.0 + variance) / np.sqrt(variance)
        scores[feature], shifts[feature] = score if freedom else 0.0, moved / rows
