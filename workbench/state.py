"""The base of everything that changes during a run."""

from typing import Any, ClassVar

import numpy as np


class Stateful:
    """An object that is wholly described by its attributes, so it can be measured and saved.

    Attributes may hold arrays, numbers, text, None, recipes, schemas, batches, events and other
    Stateful objects, alone or in lists, dicts, tuples and named tuples.
    """

    transient: ClassVar[frozenset[str]] = frozenset()
    """Attributes that are neither measured nor saved, and come back as None."""

    def size(self) -> int:
        """Bytes of state."""
        return sum(_size(value) for name, value in vars(self).items() if name not in self.transient)


def _size(value: Any) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, Stateful):
        return value.size()
    if isinstance(value, list | tuple):
        return sum(map(_size, value))
    if isinstance(value, dict):
        return sum(map(_size, value.values()))
    return 0
