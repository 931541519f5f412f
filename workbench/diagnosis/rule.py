"""Signals of the rule from features to target.

One model is fitted to the whole stream. While the rule holds, its residuals have mean 0 at any value of
any feature, however the features move. So a residual times a feature is a signal of that feature's effect.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from workbench.arrays import Bools, Floats, Ints
from workbench.batch import Batch
from workbench.diagnosis.sample import Sample, cells_of
from workbench.diagnosis.seasons import Wave, season_at, without_seasons
from workbench.diagnosis.signals import Coding, Key, Signal, filled

FEWEST_LABELS = 100
_MOST_OUTPUTS, _MOST_TRAINED, _MOST_INPUTS, _STRETCHES, _EARLY_SHARE = 6, 15_000, 40, 40, 0.3
_BOOSTING = {
    "max_iter": 25,
    "learning_rate": 0.25,
    "max_leaf_nodes": 10,
    "max_bins": 63,
    "early_stopping": False,
    "random_state": 0,
}


class Regressor:
    """Boosted trees that are also given a linear model's prediction, since trees are poor at slopes."""

    def __init__(self, inputs: Floats, outputs: Floats) -> None:
        self.slopes = ridge(inputs, outputs)
        pulls = np.abs(self.slopes) * inputs.std(axis=0)[:, None]
        self.kept = np.argsort(-pulls.max(axis=1))[:_MOST_INPUTS]
        # Its threads race to set the filters of warnings, and can leave the whole process without any.
        with threadpool_limits(1, "openmp"):
            self.trees = [
                HistGradientBoostingRegressor(**_BOOSTING).fit(self._widened(inputs, output), values)
                for output, values in enumerate(outputs.T)
            ]

    def predict(self, inputs: Floats) -> Floats:
        return np.column_stack(
            [trees.predict(self._widened(inputs, output)) for output, trees in enumerate(self.trees)]
        )

    def _widened(self, inputs: Floats, output: int) -> Floats:
        return np.column_stack([inputs[:, self.kept], inputs @ self.slopes[:, output].astype(inputs.dtype)])


class Rule:
    """Each row is predicted by models that saw neither it nor its close neighbours."""

    def __init__(
        self,
        sample: Sample,
        codings: Sequence[Coding],
        seasons: Mapping[int, list[Wave]],
        check: Callable[[], object],
    ) -> None:
        self.sample, self.target, self._seasons = sample, codings[-1], seasons
        self.features = [coding for coding in codings[:-1] if coding.can_explain]
        self._stretch = sample.total // _STRETCHES + 1
        labelled = np.flatnonzero(~np.isnan(sample.cells(self.target.index)))
        self._models: list[list[Regressor]] = []
        """For each fold, a model of the whole stream and one of its start."""
        for fold in range(2):
            others = labelled[self._folds(sample.rows)[labelled] != fold]
            others = others if len(others) >= FEWEST_LABELS // 4 else labelled
            self._models.append([])
            for chosen in (others, others[: int(len(others) * _EARLY_SHARE)]):
                check()
                rows = sample.rows.take(thinned(chosen, _MOST_TRAINED))
                self._models[fold].append(Regressor(inputs_of(rows, self.features), self.outputs(rows)))
        self.predictions = self.predict(sample.rows)
        residuals = self.outputs(sample.rows) - self.predictions[0]
        self._residual_seasons = [without_seasons(filled(residual))[1] for residual in residuals.T]

    @staticmethod
    def can_fit(sample: Sample, codings: Sequence[Coding]) -> bool:
        has_features = any(coding.can_explain for coding in codings[:-1])
        has_labels = np.isfinite(sample.rows.y).sum() >= FEWEST_LABELS
        return bool(has_labels and has_features and codings[-1].varies and not codings[-1].counts_rows)

    def outputs(self, rows: Batch) -> Floats:
        """Indicators of the commonest classes, or a number's normal score. NaN where there is no label."""
        labels = cells_of(rows, self.target.index)
        parts = self.target.basis(labels)[: _MOST_OUTPUTS if self.target.is_nominal else 1]
        return np.where(np.isnan(labels)[:, None], np.nan, np.column_stack(parts))

    def predict(self, rows: Batch) -> tuple[Floats, Floats]:
        """By the models of the whole stream, and by those of its start."""
        predictions = np.zeros((2, len(rows), self._models[0][0].slopes.shape[1]))
        for fold, models in enumerate(self._models):
            inside = np.flatnonzero(self._folds(rows) == fold)
            for start in range(0, len(inside), _MOST_TRAINED):
                chosen = inside[start : start + _MOST_TRAINED]
                inputs = inputs_of(rows.take(chosen), self.features)
                predictions[:, chosen] = [model.predict(inputs) for model in models]
        return predictions[0], predictions[1]

    def signals(self, rows: Batch, whole: Floats, early: Floats) -> Iterator[Signal]:
        residuals = self.outputs(rows) - whole
        # Two seasons multiplied would beat slowly, like a change, so they are taken out first.
        places = self.sample.places_of(rows)
        residuals -= np.column_stack([season_at(waves, places) for waves in self._residual_seasons])
        yield from self.residual_signals(rows, residuals, self.features)
        # These see what no one column shows: a weaker rule, or a change in how columns act together.
        yield Key(self.target.index, "fit", 0), filled((residuals * (early - whole)).sum(axis=1))
        yield Key(self.target.index, "fit", 1), filled((residuals * whole).sum(axis=1))
        if not self.target.is_nominal:
            yield Key(self.target.index, "fit", 2), filled(np.abs(residuals[:, 0]))

    def residual_signals(
        self, rows: Batch, residuals: Floats, features: Sequence[Coding]
    ) -> Iterator[Signal]:
        centred = [filled(residual) - filled(residual).mean() for residual in residuals.T]
        for output, residual in enumerate(centred):
            yield Key(self.target.index, "offset", output), residual
        for coding in features:
            for part, values in enumerate(self._steady_basis(rows, coding)):
                for output, residual in enumerate(centred):
                    yield Key(coding.index, "effect", part * len(centred) + output), residual * values

    def _steady_basis(self, rows: Batch, coding: Coding) -> list[Floats]:
        cells = cells_of(rows, coding.index)
        basis = coding.basis(cells)
        if not (waves := self._seasons.get(coding.index)):
            return basis
        scores = np.where(np.isnan(cells), np.nan, basis[0] - season_at(waves, self.sample.places_of(rows)))
        return [part - part.mean() for part in (filled(scores), filled(np.abs(scores)))]

    def _folds(self, rows: Batch) -> Bools:
        return np.asarray(rows.position // self._stretch % 2 == 1)


def inputs_of(rows: Batch, features: Sequence[Coding]) -> Floats:
    """A column of ones, each number's normal score, and each category's indicator."""
    parts = [np.ones(len(rows), np.float32)]
    for coding in features:
        basis = coding.basis(cells_of(rows, coding.index))
        room = max(2_000 // len(features), 1) if coding.is_nominal else 1
        parts += [part.astype(np.float32) for part in basis[:room]]
    return np.column_stack(parts)


def ridge(inputs: Floats, outputs: Floats) -> Floats:
    gram = (inputs.T @ inputs).astype(np.float64)
    products = (inputs.T @ outputs.astype(inputs.dtype)).astype(np.float64)
    penalty = (1 + 1e-4 * len(inputs)) * np.eye(len(gram))
    return np.asarray(np.linalg.solve(gram + penalty, products), np.float64)


def thinned(rows: Ints, most: int) -> Ints:
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
