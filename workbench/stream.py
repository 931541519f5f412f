"""Streams: where rows come from."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, TypeAdapter

from workbench.arrays import Bools, Floats
from workbench.batch import Batch
from workbench.errors import WorkbenchError
from workbench.events import Drift
from workbench.plugin import Kind, Plugin
from workbench.schema import Schema

if TYPE_CHECKING:
    from workbench.running.engine import Run

Rule = Callable[[Floats], Floats | Bools]
"""Gives rows of features values that differ exactly where their true classes do, noise aside."""


@dataclass(frozen=True)
class Notice:
    """What was assumed of a stream, or is left for the user to decide, in a sentence or two."""

    text: str
    columns: tuple[str, ...] = ()
    remedy: Literal["ignore", "merge_spellings", "missing", "shuffle", "target"] | None = None
    """What one click can do about it: mostly the table's setting that takes `columns`, or `word`."""
    word: str = ""


@dataclass(frozen=True)
class Account:
    """What was understood of a stream. The survey, a run and the window all tell this one story."""

    target: str | None = None
    why: str = ""
    """What about the target makes it classes or numbers, as in "it holds words"."""
    time: str | None = None
    left_out: tuple[str, ...] = ()
    """The ignored columns, and that of the weights."""
    notices: tuple[Notice, ...] = ()
    may_lack_target: bool = False
    """Whether the target is a column of amounts that was taken only because it comes last."""
    targets: tuple[str, ...] = ()
    """If there are several. `target` is then None."""

    @staticmethod
    def of(schema: Schema) -> "Account":
        targets = tuple(column.name for column in schema.targets)
        return Account(schema.target.name or None, time=schema.time, targets=targets)

    def line(self, task: str, is_predicted: bool = True) -> str:
        """As in: Regression of "load" (it holds fractions), by the clock "when"."""
        task = task[:1].upper() + task[1:]
        role = "of" if is_predicted else "scored against"
        subject = f'{task} {role} "{self.target}"' if self.target else f"{task} with no target"
        if self.targets:
            subject = f"{task} prediction of {_listed(self.targets)}"
        return (
            subject
            + f" ({self.why})" * bool(self.why)
            + f', by the clock "{self.time}"' * bool(self.time)
            + f", without {_listed(self.left_out)}" * bool(self.left_out)
            + "."
            + " With nothing to predict, choose the task AnomalyDetection or Clustering."
            * self.may_lack_target
        )

    def to_data(self) -> dict[str, Any]:
        return asdict(self)

    @staticmethod
    def from_data(data: dict[str, Any]) -> "Account":
        return TypeAdapter(Account).validate_python(data)


def _listed(names: Sequence[str]) -> str:
    return ", ".join([f'"{name}"' for name in names[:5]] + [f"{len(names) - 5:,} more"] * (len(names) > 5))


class Source:
    """An open stream.

    It makes rows in blocks of its own choosing, and readers get slices of those. So neither the
    rows nor the point at which a new class enters the schema depends on how many are asked for.
    """

    late_labels = False
    """Whether, in a run, labels come on their own: a row comes flagged AWAITS with no label, and again
    flagged RETURNS with or without one. Only its first coming counts towards `position`."""

    ends = False
    """If it is live: whether a quiet spell is only a wait for rows that are sure to come, or for the end."""

    names: Sequence[str] = ()
    """If it reads a table: all of its columns in order, the ignored ones too."""

    def __init__(
        self,
        schema: Schema,
        blocks: Iterable[Batch],
        *,
        length: int | None = None,
        endless: bool = False,
        drifts: Sequence[Drift] | None = None,
    ) -> None:
        self.schema = schema
        """Covers every row read so far."""
        self.length = length
        """The number of rows or an estimate of it, for progress bars only."""
        self.endless = endless
        """Whether it is a generator, which never ends and never waits."""
        self.drifts = None if drifts is None else tuple(drifts)
        """The true drifts, or None if they are not known."""
        self.position = 0
        self._blocks = iter(blocks)
        self._block: Batch | None = None
        self._used = 0

    def read(self, count: int) -> Batch | None:
        """At most `count` rows; none while a live source is quiet; None at the end."""
        if self._block is None or self._used == len(self._block):
            self._block = None  # Free it before the next is made.
            block = next(self._blocks, None)
            if block is None:
                return None
            position = np.arange(self.position, self.position + len(block), dtype=np.int64)
            self._block, self._used = block.but(position=position, now=position), 0
            self.schema = block.schema
        batch = self._block.slice(self._used, self._used + count)
        self._used += len(batch)
        self.position += len(batch)
        return batch

    def batches(self, limit: int | None = None) -> Iterator[Batch]:
        """The remaining blocks, up to `limit` rows in all."""
        end = None if limit is None else self.position + limit
        while self.position != end:
            batch = self.read(2**62 if end is None else end - self.position)
            if batch is None:
                return
            yield batch

    def attach(self, run: "Run") -> None:
        """Called before the first read if it feeds a run, and is not only being looked at."""

    def account(self) -> Account:
        """What is understood of the rows read so far."""
        return Account.of(self.schema)

    def status(self) -> dict[str, str | int]:
        """What is worth showing while it runs, such as a live source's lag."""
        return {}

    def bookmark(self) -> Any:
        """What `seek` needs to go on from here. If None, a resumed run reads the rows again."""
        return None

    def seek(self, position: int, bookmark: Any) -> None:
        """Go to a bookmark, before any row is read."""
        raise NotImplementedError

    def commit(self) -> None:
        """Called once the last bookmark is safely on disk."""

    def close(self) -> None:
        if close := getattr(self._blocks, "close", None):
            close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Stream(Plugin):
    kind: ClassVar[Kind] = "streams"
    live: ClassVar[bool] = False
    """Whether its rows come as they happen, so that opening it may wait, or use them up."""
    local: ClassVar[bool] = False
    """Whether, its inner streams aside, it needs nothing but this computer's memory."""

    name: str | None = Field(None, min_length=1, max_length=200)
    """What to call it in tables and plots."""

    @abstractmethod
    def start(self, seed: int = 1) -> Source:
        """Open the stream at its first row."""

    def start_as(self, schema: Schema) -> Source:
        """Open the stream with the columns and codes of `schema`. The target may be absent."""
        raise WorkbenchError("A model can be applied to a file, table or topic. Otherwise, run Saved.")

    def label(self, readable: bool = False) -> str:
        return (self.takes_name() and self.name) or self.default_label(readable)

    def default_label(self, readable: bool) -> str:
        return super().label(readable)

    def true_rule(self, position: int) -> Rule | None:
        """The rule that classes the row at a position, if it is known. Regions draws its boundary."""
        return None

    def needs_run(self) -> bool:
        """Whether its source must be attached to the run, so that it cannot be inside another stream."""
        return False

    def is_repeatable(self) -> bool:
        """Whether it can be opened again, at any time, with no effect on anything."""
        return not any(part.live for part in (self, *self.parts()) if isinstance(part, Stream))

    def is_local(self) -> bool:
        """Whether it only generates rows or reads this computer's files, and so may be opened unasked."""
        return all(part.is_local_itself() for part in (self, *self.parts()) if isinstance(part, Stream))

    def is_local_itself(self) -> bool:
        return self.local

    def without_default_target(self) -> "Stream":
        """For tasks that need no target: a table's last column is then a feature like any other.

        A target that the user or the format names stays, as the truth. With none, `y` is all NaN
        and the schema's target is `Column("")`.
        """
        return self.with_inner_streams(lambda inner: inner.without_default_target())

    def with_setting(self, name: str, value: object) -> "Stream":
        """With a setting changed, in itself if it has it, or else in the streams that it holds."""
        if name in type(self).model_fields:
            return self.but(**{name: value})
        return self.with_inner_streams(lambda inner: inner.with_setting(name, value))

    def with_inner_streams(self, change: Callable[["Stream"], "Stream"]) -> Self:
        """With each stream that it directly holds changed."""
        changes: dict[str, object] = {}
        for name, value in self:
            if isinstance(value, Stream):
                changes[name] = change(value)
            elif value and isinstance(value, tuple) and all(isinstance(each, Stream) for each in value):
                changes[name] = tuple(map(change, value))
        return self.but(**changes) if changes else self
