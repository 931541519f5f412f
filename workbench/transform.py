"""Transforms: the steps of a pipeline."""

from abc import ABC, abstractmethod
from typing import ClassVar

from workbench.batch import Batch
from workbench.plugin import Kind, Plugin
from workbench.schema import Schema
from workbench.state import Stateful


class Transformer(Stateful, ABC):
    """A transform's state."""

    schema: Schema
    """The schema of the rows that it gives."""

    @abstractmethod
    def apply(self, batch: Batch) -> Batch:
        """The same rows with other features."""


class Transform(Plugin):
    kind: ClassVar[Kind] = "transforms"

    @abstractmethod
    def start(self, schema: Schema, seed: int = 1) -> Transformer:
        """A transformer that has seen nothing."""
