"""The base of everything that changes during a run."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np


class Stateful:
    """An object that is wholly described by its attributes, so it can be measured and saved.

    Attributes may hold arrays, numbers, text, None, recipes, schemas, batches, events and other
    Stateful objects, alone or in lists, dicts, tuples and named tuples.
    """

    transient: ClassVar[frozenset[str]] = frozenset()
    """Attributes that are neither measured nor saved, and come back as None."""

    def __getstate__(self) -> dict[str, Any]:
        """What is saved, pickled or copied."""
        return {name: None if name in self.transient else value for name, value in vars(self).items()}

    def after_loading(self) -> None:
        """Called once it is read from a file, which an earlier version may have written."""

    def size(self) -> int:
        """Bytes of state."""
        return sum(part.nbytes if isinstance(part, np.ndarray) else part.size() for part in self._contents())

    def nested(self) -> Iterator["Stateful"]:
        """Every Stateful object inside this one, at any depth."""
        for part in self._contents():
            if isinstance(part, Stateful):
                yield part
                yield from part.nested()

    def _contents(self) -> "list[np.ndarray | Stateful]":
        found = []
        pending = [value for name, value in vars(self).items() if name not in self.transient]
        for value in pending:
            if isinstance(value, (np.ndarray, Stateful)):
                found.append(value)
            elif isinstance(value, (list, tuple)):
                pending += value
            elif isinstance(value, dict):
                pending += value.values()
        return found
