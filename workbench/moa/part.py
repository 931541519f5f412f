"""One of MOA's classes with its options, keeping track of those that have been honoured."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from workbench.errors import WorkbenchError
from workbench.moa.words import split_words
from workbench.plugin import suggestion

MAX_DEPTH = 20

Data = dict[str, Any]

_OPTION = re.compile(r"(\w) (\w+)(?:=(.*?))?(?: ([>%])(\w+))?")
_IS_OPTION = re.compile(r"--?[A-Za-z]\w*")


class Shared(NamedTuple):
    """A class that MOA has, and what it becomes here."""

    use: str
    options: str = ""
    """Each as "g gracePeriod=200 >grace_period", with ";" between: MOA's letter, name and default (none
    for a flag), then our setting if it takes the number as it is (>) or from a percentage (%)."""
    finish: Callable[[Part, Data], Data] | None = None
    """Adds what takes more than that."""
    remark: str = ""
    """How ours differs, if enough to say so."""


class Option(NamedTuple):
    letter: str
    name: str
    default: str | None
    conversion: str | None
    setting: str | None


def options_of(shared: Shared) -> list[Option]:
    matches = [_OPTION.fullmatch(text) for text in shared.options.split("; ")]
    return [Option(*match.groups()) for match in matches if match]


class Reading:
    """What the parts of one task line share."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.seed: int | None = None
        self.stream: Data = {}
        self.is_regression = self.is_finite = False


class Part:
    def __init__(self, text: str, role: str, classes: Mapping[str, Shared], reading: Reading, depth: int = 0):
        if depth > MAX_DEPTH:
            raise WorkbenchError(f"A MOA task line may nest at most {MAX_DEPTH} levels deep.")
        self.reading, self.depth = reading, depth
        name, *words = split_words(text) or [""]
        self.name = _find(name, role, classes)
        self.shared = classes[self.name]
        self.options = {option.name: option for option in options_of(self.shared)}
        self.given: dict[str, str] = {}
        self._honoured: set[str] = set()
        self._read_options(words)

    def build(self) -> Data:
        """Our plugin, as plain data. Whatever is left over goes into the notes."""
        data: Data = {"use": self.shared.use}
        for option in self.options.values():
            if option.setting:
                number = self.number(option.name)
                data[option.setting] = number / 100 if option.conversion == "%" else number
        if self.shared.remark:
            self.note(self.shared.remark)
        if self.shared.finish:
            data = self.shared.finish(self, data)
        for name in self.given:
            if name not in self._honoured and not self.is_default(name):
                self.decline(name)
        return data

    def text(self, name: str) -> str:
        self._honoured.add(name)
        return self.given.get(name, self.options[name].default or "")

    def flag(self, name: str) -> bool:
        self._honoured.add(name)
        return name in self.given

    def number(self, name: str) -> float:
        number = _number(self.text(name))
        if number is None:
            raise WorkbenchError(f"{self.name}: {self._spelt(name)} needs a number.")
        return number

    def choice(self, name: str, choices: Mapping[str, Any]) -> Any:
        """What stands for the option's label. If that is None, it says so and takes the default."""
        by_spelling = {label.lower(): value for label, value in choices.items()}
        label = self.text(name)
        if label.lower() not in by_spelling:
            advice = suggestion(label, list(choices))
            raise WorkbenchError(f"{self.name}: {self._spelt(name)} is not one of its choices. {advice}")
        if by_spelling[label.lower()] is None:
            self.decline(name)
            return choices[self.options[name].default or ""]
        return by_spelling[label.lower()]

    def inner(self, name: str, role: str, classes: Mapping[str, Shared]) -> Part:
        return Part(self.text(name), role, classes, self.reading, self.depth + 1)

    def is_default(self, name: str) -> bool:
        default = self.options[name].default
        if name not in self.given or default is None:
            return name not in self.given
        if (number := _number(default)) is not None:
            return _number(self.given[name]) == number
        return f".{self.given[name]}".endswith(f".{default}")

    def decline(self, name: str, reason: str = "") -> None:
        self._honoured.add(name)
        self.note(f"{self._spelt(name)} is not honoured{': ' * bool(reason)}{reason}.")

    def note(self, text: str) -> None:
        if (note := f"{self.name}: {text}") not in self.reading.notes:
            self.reading.notes.append(note)

    def _spelt(self, name: str) -> str:
        option = self.options[name]
        value = self.given.get(name, option.default or "")[:80]
        return " ".join(filter(None, (f"-{option.letter}", value, f"({name})")))

    def _read_options(self, words: list[str]) -> None:
        known = {key: option for option in self.options.values() for key in (option.letter, option.name)}
        while words:
            word = words.pop(0)
            if not _IS_OPTION.fullmatch(word):
                raise WorkbenchError(
                    f'{self.name}: "{word[:60]}" stands where an option should. A value with spaces or '
                    "options of its own goes in parentheses, as in -l (trees.HoeffdingTree -g 100)."
                )
            key = word.lstrip("-")
            flags = [known[each] for each in key if each in known and known[each].default is None]
            if key in known and known[key].default is not None:
                if not words or (words[0].startswith("-") and words[0][1:] in known):
                    raise WorkbenchError(f"{self.name}: {word} ({known[key].name}) needs a value.")
                self.given[known[key].name] = words.pop(0)
            elif key in known or len(flags) == len(key):
                self.given |= {flag.name: "" for flag in ([known[key]] if key in known else flags)}
            else:
                value = f" {words.pop(0)[:80]}" if words and not _IS_OPTION.fullmatch(words[0]) else ""
                self.note(f"{word[:60]}{value} is not honoured: it is not one of this class's options.")


def _find(name: str, role: str, classes: Mapping[str, Shared]) -> str:
    """The listed name that a class's name stands for, with more or less of its package."""
    longer = [each for each in classes if f".{name}".endswith(f".{each}")]
    shorter = [each for each in classes if each.endswith(f".{name}")]
    if longer or shorter:
        return max(longer, key=len) if longer else shorter[0]
    shared = ", ".join(each.rpartition(".")[2] for each in classes)
    raise WorkbenchError(f'"{name[:60]}" is not a MOA {role} that Drift Workbench has. It has: {shared}.')


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return None if not math.isfinite(number) else int(number) if number.is_integer() else number
