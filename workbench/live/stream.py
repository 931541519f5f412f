"""The base of the live streams that read a table."""

from typing import ClassVar, Literal

from pydantic import Field

from workbench.plugin import Settings
from workbench.schema import Schema
from workbench.stream import Source
from workbench.tabular.stream import TabularStream, TextSettings

GROUP = "Live and remote"


class LiveTable(TabularStream):
    """Its table gives chunks with no rows while it waits."""

    group = GROUP
    live = True
    ends: ClassVar[bool] = True
    """Whether a quiet spell is only a wait for rows that are sure to come, or for the end."""
    pauses: ClassVar[bool] = True
    """Whether such a spell may be so long that the columns must be decided from the rows before it."""

    def start(self, seed: int = 1) -> Source:
        return self._source()

    def start_as(self, schema: Schema) -> Source:
        return self._source(schema)

    def start_unlabelled(self) -> Source:
        return self._source(labelled=False)

    def _source(self, like: Schema | None = None, labelled: bool = True) -> Source:
        from workbench.live.source import LiveSource

        return LiveSource(self, like, labelled)


class LiveTextSettings(TextSettings):
    format: Literal["csv", "jsonl", "arff"] | None = None
    """If empty, the first bytes show it. csv stands for all delimited text."""


class IdleSettings(Settings):
    idle_seconds: float | None = Field(None, gt=0, le=1e9, title="End when idle (s)")
    """If set, the stream ends when nothing has come for so many seconds."""
