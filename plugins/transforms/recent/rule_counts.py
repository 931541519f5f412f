from math import comb
from typing import Self

from pydantic import Field, field_validator, model_validator

from workbench.plugins.transforms.recent.augmentation import Buffered, RowAugmentation
from workbench.plugins.transforms.recent.clusters import MAX_CLUSTERS
from workbench.plugins.transforms.recent.counting import Counter
from workbench.plugins.transforms.recent.patterns import Pattern
from workbench.schema import Schema
from workbench.transform import Transformer


class _Own(Buffered):
    clusters: int = Field(4, ge=1, le=MAX_CLUSTERS)
    """How many clusters. With k of them, a pattern with two letters gives k² features."""

    patterns: tuple[str, ...] = Field(("a .* b",), min_length=1, max_length=1000)
    """Such as "a .* b" (b at any distance after a), "a a b" or "1 . 2"."""


class RuleCounts(RowAugmentation, _Own):
    """Adds how often patterns occur in the sequence of clusters of the rows that came just before.

    A pattern reads from older to newer rows. A letter stands for each cluster in turn, a number for
    that cluster, "." for any one row and ".*" for any gap. Every choice of rows that fits counts once.
    """

    @field_validator("patterns")
    @classmethod
    def _readable(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        for text in patterns:
            Pattern.parse(text)
        return patterns

    @model_validator(mode="after")
    def _countable(self) -> Self:
        for pattern in map(Pattern.parse, self.patterns):
            for number in filter(str.isdigit, pattern.tokens):
                if not 1 <= int(number) <= self.clusters:
                    raise ValueError(
                        f'The pattern "{pattern}" names cluster {number}. Use 1 to {self.clusters}.'
                    )
            if len(pattern.tokens) > self.size:
                raise ValueError(f'The pattern "{pattern}" is longer than the buffer. Raise the size.')
            if comb(self.size, len(pattern.runs)) > 2**53:
                raise ValueError(
                    f'The pattern "{pattern}" could occur too often to count exactly. '
                    "Use fewer gaps or a smaller size."
                )
        return self

    def start(self, schema: Schema, seed: int = 1) -> Transformer:
        return Counter(self, schema, seed, self.clusters, list(map(Pattern.parse, self.patterns)))
