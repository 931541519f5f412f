"""What the models of all other libraries share."""

import pickle
import threading
import warnings
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from workbench.arrays import Floats, Ints
from workbench.batch import Batch
from workbench.errors import WorkbenchError
from workbench.learner import Model
from workbench.schema import Schema

MAX_REPEATS = 10

_ONE_AT_A_TIME = threading.RLock()
"""Warning filters and thread limits belong to the whole process."""


class ForeignModel(Model):
    def __init__(self, schema: Schema, title: str) -> None:
        super().__init__(schema)
        self.title = title
        self.learned = 0
        """The rows that it has been fitted on so far."""
        self._size, self._measured_at = 0, -1

    @abstractmethod
    def go_through(self, batch: Batch, votes: Floats) -> None:
        """As `process`."""

    def process(self, batch: Batch, votes: Floats) -> None:
        with calling(self.title):
            self.go_through(batch, votes)

    def size(self) -> int:
        # Measuring walks the whole model, so it waits until there is much more to it.
        if self.learned > self._measured_at * 1.1:
            self._measured_at = self.learned
            with suppress(RecursionError, pickle.PicklingError, AttributeError, TypeError):
                self._size = self.measure()
        return self._size

    def measure(self) -> int:
        return pickled_size(self)


@contextmanager
def calling(title: str) -> Iterator[None]:
    """Calls into a library: without its warnings, which would repeat endlessly, and with its errors named."""
    with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"):
        try:
            yield
        except WorkbenchError:
            raise
        except Exception as error:
            cause = " ".join(str(error).split())[:500].rstrip(".")
            raise WorkbenchError(
                f"{title} failed ({type(error).__name__}): {cause}. Change its parameters, or choose another."
            ) from error


def optional_module(name: str) -> ModuleType:
    """A module of a library that has an extra of its own name."""
    try:
        return import_module(name)
    except ImportError as error:
        extra = name.partition(".")[0]
        raise WorkbenchError(
            f"{extra.capitalize()} cannot be loaded ({error}). "
            f'Install it with: pip install "drift-workbench[{extra}]"'
        ) from None


def pickled_size(value: Any) -> int:
    return len(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))


def repeats(weights: Any, lightest: float, mean: float) -> Ints:
    """How often to show rows to an estimator that takes no weights."""
    unit = max(lightest, mean / 3)  # One nearly weightless row must not multiply all the others.
    return np.minimum(np.maximum(np.rint(weights / unit), 1), MAX_REPEATS).astype(np.int64)
