from pydantic import Field

from workbench.plugins.transforms.recent.augmentation import Buffered, RowAugmentation
from workbench.plugins.transforms.recent.clusters import MAX_CLUSTERS
from workbench.plugins.transforms.recent.counting import Counter
from workbench.plugins.transforms.recent.patterns import Pattern
from workbench.schema import Schema
from workbench.transform import Transformer


class _Own(Buffered):
    clusters: int = Field(8, ge=1, le=MAX_CLUSTERS)
    """How many clusters, and so how many features."""


class ClusterCounts(RowAugmentation, _Own):
    """Adds how many of the rows that came just before fall in each cluster.

    The clusters are learned online, without labels, on inputs scaled by running statistics.
    """

    def start(self, schema: Schema, seed: int = 1) -> Transformer:
        return Counter(self, schema, seed, self.clusters, [Pattern.parse("a")])
