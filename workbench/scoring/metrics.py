"""Each metric's definition, as a function of a scorer's statistics (the last axis)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from workbench.arrays import Floats
from workbench.errors import WorkbenchError
from workbench.plugin import suggestion
from workbench.schema import Schema, Task
from workbench.scoring import classification as classes
from workbench.scoring import regression as numbers

Formula = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    formula: Formula
    higher_is_better: bool = True
    is_rate: bool = False
    """Whether it reads well as a percentage."""

    def of(self, statistics: Floats) -> Floats:
        """The metric, or NaN where it is undefined."""
        return np.asarray(values_of([self], statistics)[0])

    def text(self, value: float) -> str:
        if np.isnan(value):
            return "–"
        if self.is_rate:
            return f"{value:z.2%}"
        return f"{value:z.3f}" if 0.1 <= abs(value) < 100 or self.higher_is_better else f"{value:,.6g}"


def values_of(metrics: Sequence[Metric], statistics: Floats) -> Floats:
    """Each metric, along a new first axis."""
    with np.errstate(all="ignore"):
        values = np.array([metric.formula(statistics) for metric in metrics])
    return np.where(np.isfinite(values), values, np.nan)


def _per_class(statistics: Floats, which: int) -> Floats:
    return statistics[..., classes.FIRST_CLASS + which :: classes.PER_CLASS]


def _mean_of(which: int) -> Formula:
    return lambda statistics: statistics[..., which] / statistics[..., classes.WEIGHT]


def _gain_over(statistics: Floats, baseline_hits: Floats) -> Floats:
    room = statistics[..., classes.WEIGHT] - baseline_hits
    defined = room > 1e-12 * statistics[..., classes.WEIGHT]
    return np.where(defined, (statistics[..., classes.HITS] - baseline_hits) / room, np.nan)


def _agreement(statistics: Floats, first: int, second: int) -> Floats:
    """The weight of rows on which two independent draws from these class counts would agree."""
    products = _per_class(statistics, first) * _per_class(statistics, second)
    return np.asarray(products.sum(-1) / statistics[..., classes.WEIGHT])


def _kappa(statistics: Floats) -> Floats:
    return _gain_over(statistics, _agreement(statistics, classes.ACTUAL, classes.PREDICTED))


def _mcc(statistics: Floats) -> Floats:
    weight = statistics[..., classes.WEIGHT]
    covariance = statistics[..., classes.HITS] - _agreement(statistics, classes.ACTUAL, classes.PREDICTED)
    actual, predicted = (
        weight - _agreement(statistics, side, side) for side in (classes.ACTUAL, classes.PREDICTED)
    )
    defined = np.minimum(actual, predicted) > 1e-12 * weight
    return np.where(defined, covariance / np.sqrt(actual * predicted), np.nan)


def _precisions(statistics: Floats) -> Floats:
    return _per_class(statistics, classes.CORRECT) / _per_class(statistics, classes.PREDICTED)


def _recalls(statistics: Floats) -> Floats:
    return _per_class(statistics, classes.CORRECT) / _per_class(statistics, classes.ACTUAL)


def _mentions(statistics: Floats) -> Floats:
    return _per_class(statistics, classes.ACTUAL) + _per_class(statistics, classes.PREDICTED)


def _f1s(statistics: Floats) -> Floats:
    return 2 * _per_class(statistics, classes.CORRECT) / _mentions(statistics)


def _sum_of_defined(rates: Floats) -> Floats:
    return np.asarray(np.fmax(rates, 0.0).sum(-1))


def _macro(per_class: Formula, statistics: Floats) -> Floats:
    """As in scikit-learn: over the classes that occur or are predicted, undefined ones as 0."""
    return np.asarray(_sum_of_defined(per_class(statistics)) / (_mentions(statistics) > 0).sum(-1))


def _balanced_accuracy(statistics: Floats) -> Floats:
    present = (_per_class(statistics, classes.ACTUAL) > 0).sum(-1)
    return np.asarray(_sum_of_defined(_recalls(statistics)) / present)


def _r2(statistics: Floats) -> Floats:
    squares = statistics[..., numbers.SQUARED_TARGET]
    spread = squares - statistics[..., numbers.TARGET] ** 2 / statistics[..., numbers.WEIGHT]
    return np.where(spread > 1e-13 * squares, 1 - statistics[..., numbers.SQUARED_ERROR] / spread, np.nan)


_BY_CLASS = {"precision": _precisions, "recall": _recalls, "f1": _f1s}

METRICS: dict[Task, tuple[Metric, ...]] = {
    "classification": (
        Metric("accuracy", "Accuracy", _mean_of(classes.HITS), is_rate=True),
        Metric("balanced_accuracy", "Balanced accuracy", _balanced_accuracy, is_rate=True),
        Metric("kappa", "Kappa", _kappa),
        Metric("kappa_temporal", "Kappa-temporal", lambda s: _gain_over(s, s[..., classes.LAST_HITS])),
        Metric("kappa_m", "Kappa-M", lambda s: _gain_over(s, s[..., classes.USUAL_HITS])),
        *(
            Metric(name, f"{name.capitalize()} (macro)", partial(_macro, formula), is_rate=True)
            for name, formula in _BY_CLASS.items()
        ),
        Metric("mcc", "MCC", _mcc),
        Metric("roc_auc", "ROC AUC", lambda s: s[..., classes.ROC_AUC]),
        Metric(
            "log_loss", "Log loss", lambda s: 0.0 - _mean_of(classes.LOG_CHANCE)(s), higher_is_better=False
        ),
    ),
    "regression": (
        Metric("mae", "MAE", _mean_of(numbers.ABSOLUTE_ERROR), higher_is_better=False),
        Metric("rmse", "RMSE", lambda s: np.sqrt(_mean_of(numbers.SQUARED_ERROR)(s)), higher_is_better=False),
        Metric("r2", "R²", _r2),
    ),
}
"""Each task's metrics. The first is its headline."""


def class_metrics(schema: Schema) -> list[Metric]:
    """Precision, recall and F1 of each class, named like "recall[UP]"."""
    return [
        Metric(
            f"{name}[{label}]",
            f"{name.capitalize()} of {label}",
            partial(_of_class, formula, index),
            is_rate=True,
        )
        for name, formula in _BY_CLASS.items()
        for index, label in enumerate(schema.classes)
    ]


def _of_class(per_class: Formula, index: int, statistics: Floats) -> Floats:
    values = per_class(statistics)
    return values[..., index] if index < values.shape[-1] else np.full(values.shape[:-1], np.nan)


def find_metric(schema: Schema, name: str | None = None) -> Metric:
    """A metric by name, or the task's headline metric."""
    metrics = list(METRICS[schema.task])
    if name and "[" in name:
        metrics += class_metrics(schema)
    for metric in metrics:
        if name in (None, metric.name):
            return metric
    advice = suggestion(str(name), [metric.name for metric in metrics])
    raise WorkbenchError(f'There is no {schema.task} metric "{name}". {advice}')
