"""From a sample to its changes: search each signal, gather what is found, and judge each cluster."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice

import numpy as np

from workbench.batch import Batch
from workbench.diagnosis.changes import Change, Season
from workbench.diagnosis.findings import Cluster, Finding, Search, clusters_of, search
from workbench.diagnosis.kinds import Evidence, Verdict, evidence_for
from workbench.diagnosis.rule import Rule
from workbench.diagnosis.sample import Sample, Span, cells_of
from workbench.diagnosis.seasons import Wave
from workbench.diagnosis.signals import RULE_ASPECTS, Coding, Key, Signal
from workbench.processes.parallel import do_all, thread_count

FALSE_ALARMS = 0.02
"""The accepted chance that a steady stream gets any change."""
_LEAST_SEASON, _SAME_PERIOD, _SAME_LEVEL, _LEAST_EXPLAINED = 0.03, 0.04, 0.3, 0.005
_LONG_SIGNAL = 20_000
_FEWEST_TICKS = 1.5
"""A cycle within one tick of the clock is only the turn that several series take."""


class Detection:
    def __init__(self, sample: Sample, on_progress: Callable[[float], object]) -> None:
        self.sample = sample
        self.codings: list[Coding] = []
        for index, column in enumerate(sample.columns):
            self.codings.append(Coding(index, column, sample.cells(index)))
            on_progress(0.0)
        self.wandering: list[int] = []
        self._waves: list[tuple[float, Wave, int]] = []
        """Each with its share of a signal's variance, and its column."""
        self._level_waves: dict[int, list[Wave]] = {}
        count = sum(coding.width + 2 for coding in self.codings)
        findings = self._search(self._own_signals(sample.rows), count, lambda share: on_progress(0.4 * share))
        self.rule: Rule | None = None
        if sample.target is not None and Rule.can_fit(sample, self.codings):
            self.rule = rule = Rule(sample, self.codings, self._level_waves, lambda: on_progress(0.45))
            count = (sum(coding.width for coding in rule.features) + 3) * rule.predictions[0].shape[1]
            signals = rule.signals(sample.rows, *rule.predictions)
            findings += self._search(signals, count, lambda share: on_progress(0.6 + 0.35 * share))
        clusters = clusters_of(findings, sample.target)
        self.judged: list[tuple[Evidence, list[Verdict]]] = []
        for evidence in evidence_for(clusters, sample, self.codings, self.rule):
            on_progress(0.95)
            if verdicts := evidence.verdicts():
                self.judged.append((evidence, verdicts))

    @property
    def clusters(self) -> list[Cluster]:
        return [evidence.cluster for evidence, _ in self.judged]

    def signals(self, rows: Batch) -> Iterator[Signal]:
        """For any rows of the stream."""
        yield from self._own_signals(rows)
        if self.rule:
            yield from self.rule.signals(rows, *self.rule.predict(rows))

    def target_is_predictable(self) -> bool:
        if not self.rule:
            return False
        outputs = np.nan_to_num(self.rule.outputs(self.sample.rows)).ravel()
        least = max(_LEAST_EXPLAINED**0.5, 4 / len(self.sample) ** 0.5)
        return bool(
            self.rule.predictions[0].std()
            and np.corrcoef(outputs, self.rule.predictions[0].ravel())[0, 1] > least
        )

    def changes(self) -> list[list[Change]]:
        """By cluster. Their places are as fine as the sample allows."""
        sample, changes = self.sample, []
        for index, (evidence, verdicts) in enumerate(self.judged):
            place, leader = evidence.cluster.place, evidence.cluster.findings[0]
            low, margin = place.at - evidence.split, place.width // 2
            high = low + len(evidence.rows)
            # A gradual change is best seen from its ends, but a slope may have nothing beyond them.
            stop = max(place.at - margin, low + (place.at - low + 3) // 4)
            start = min(place.at + margin, high - (high - place.at + 3) // 4)
            between, before, after = (
                (sample.row_at(one), sample.row_at(other))
                for one, other in (place[1:3], (low, stop), (start, high))
            )
            changes.append(
                [
                    Change(
                        at=sample.row_at(place.at),
                        kind=kind,
                        columns=tuple(sample.columns[column].name for column in columns),
                        between=between,
                        width=place.width * sample.stride,
                        before=before,
                        after=after,
                        strength=leader.step.strength,
                        aspects=evidence.cluster.aspects_of(columns[0]),
                        resembles=self._earlier_likeness(index),
                    )
                    for kind, columns in verdicts
                ]
            )
        return changes

    def seasons(self) -> list[Season]:
        """Those of the calendar, and then the strongest. Overtones are no seasons of their own."""
        periods: dict[float, list[int]] = {period: [] for period in self.sample.calendar}
        for _, wave, column in sorted(self._waves, key=lambda found: -found[0]):
            ratios = [period / wave.period for period, columns in periods.items() if column in columns]
            if not any(
                0.9 < ratio < 6.5 and abs(ratio / round(ratio) - 1) < _SAME_PERIOD for ratio in ratios
            ):
                same = next(
                    (each for each in periods if abs(each / wave.period - 1) < _SAME_PERIOD), wave.period
                )
                periods.setdefault(same, []).append(column)
        names = [column.name for column in self.sample.columns]
        return [
            Season(period * self.sample.stride, tuple(names[each] for each in columns))
            for period, columns in periods.items()
            if columns and period > _FEWEST_TICKS * self.sample.rows_per_tick
        ]

    def _own_signals(self, rows: Batch) -> Iterator[Signal]:
        return chain.from_iterable(coding.signals(cells_of(rows, coding.index)) for coding in self.codings)

    def _search(
        self, signals: Iterator[Signal], count: int, on_progress: Callable[[float], object]
    ) -> list[Finding]:
        findings = []
        for done, ((key, values), found) in enumerate(self._searched(signals, FALSE_ALARMS / 2 / count)):
            on_progress(min(done / count, 1))
            if key.aspect == "level":
                self._level_waves[key.column] = found.seasons
            findings += found.findings
            self.wandering += [key.column] * found.wanders
            if key.aspect in ("level", "category"):
                shares = (
                    (abs(wave.amplitude) ** 2 / 2 / float(values.var()), wave) for wave in found.seasons
                )
                self._waves += [(share, wave, key.column) for share, wave in shares if share > _LEAST_SEASON]
        return findings

    def _searched(self, signals: Iterator[Signal], false_alarms: float) -> Iterator[tuple[Signal, Search]]:
        """A few at a time, which bounds the memory. NumPy frees the GIL for long enough only on long ones."""
        while some := list(islice(signals, 4 * thread_count())):
            searches = [
                partial(search, key, values, self.codings[key.column], false_alarms, self.sample.calendar)
                for key, values in some
            ]
            yield from zip(some, do_all(searches, at_once=len(self.sample) >= _LONG_SIGNAL), strict=True)

    def _earlier_likeness(self, index: int) -> Span | None:
        """The latest period since which every signal that moved has moved back."""
        clusters = self.clusters
        rises: dict[Key, list[float]] = defaultdict(list)
        leading: set[Key] = set()
        for first in range(index, -1, -1):
            findings = clusters[first].findings
            for finding in findings:
                rises[finding.key].append(finding.step.ramp.after - finding.step.ramp.before)
            # A weak signal may be found to move one way and missed on its way back.
            strong = [each.key for each in findings if each.step.strength > findings[0].step.strength / 2]
            leading.update(key for key in strong if key.aspect != RULE_ASPECTS[-1] or key == strong[0])
            if all(abs(sum(rises[key])) < _SAME_LEVEL * max(map(abs, rises[key])) for key in leading):
                start = clusters[first - 1].place.at if first else 0
                return self.sample.row_at(start), self.sample.row_at(clusters[first].place.at)
        return None
