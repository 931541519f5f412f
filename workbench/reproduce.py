"""An experiment as text that runs it again: a Python script or a command."""

import os
import shlex
import subprocess
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError
from workbench.experiment import Experiment
from workbench.plugin import Plugin
from workbench.registry import USER_MODULE_PREFIX

_LINE = 100


def as_python(experiment: Experiment) -> str:
    """A script that leaves the run's result in `result`, and prints its summary."""
    parts = {"stream": experiment.stream, "learners": experiment.learners, "evaluator": experiment.evaluator}
    limit = f", instances={experiment.instances}" if experiment.instances else ""
    lines = [
        *_imports(experiment),
        "",
        *(f"{name} = {_wrapped(value, 0, len(name) + 3)}" for name, value in parts.items()),
        f"result = run({', '.join(parts)}{limit}, seed={experiment.seed})",
        "print(result.summary)",
    ]
    return "\n".join(lines) + "\n"


def as_command(experiment: Experiment) -> str:
    """One line, quoted for this system's shell."""
    words = ["workbench", "run", "--stream", _text(experiment.stream)]
    for learner in experiment.learners:
        words += ["--learner", _text(learner)]
    words += ["--evaluator", _text(experiment.evaluator)]
    if experiment.instances:
        words += ["--instances", str(experiment.instances)]
    words += ["--seed", str(experiment.seed)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _imports(experiment: Experiment) -> list[str]:
    names: defaultdict[str, set[str]] = defaultdict(set, workbench={"run"})
    lookups = set()
    for plugin in experiment.parts():
        name, module = type(plugin).__name__, type(plugin).__module__
        if module.startswith(USER_MODULE_PREFIX):
            names["workbench.registry"].add("registry")
            lookups.add(f'{name} = registry().get("{plugin.kind}", "{name}")')
        else:
            built_in = f"workbench.plugins.{plugin.kind}"
            names[built_in if module.startswith(built_in) else module].add(name)
    imports = [f"from {module} import {', '.join(sorted(names[module]))}" for module in sorted(names)]
    return imports + ([""] if lookups else []) + sorted(lookups)


def _pieces(value: Any) -> tuple[str, list[tuple[str, Any]], str] | None:
    """A call or a list as its opening, its entries with what goes before each, and its closing."""
    if isinstance(value, list | tuple):
        return "[", [("", item) for item in value], "]"
    if not isinstance(value, Plugin):
        return None
    # Plain values are taken as they would be saved, which leaves secrets out.
    saved, changed = value.to_data(), value.changed_fields()
    fields = [
        (f"{name}=", field if isinstance(field, Plugin | Path | tuple | None) else saved[name])
        for name, field in value
        if _holds_plugins(field) or (name in changed and (name in saved or field is None))
    ]
    return f"{type(value).__name__}(", fields, ")"


def _holds_plugins(value: Any) -> bool:
    """Nested plugins are written even when they are the default, so that the text says what runs."""
    return any(isinstance(item, Plugin) for item in (value if isinstance(value, tuple) else (value,)))


def _text(value: Any) -> str:
    if pieces := _pieces(value):
        opening, entries, closing = pieces
        return opening + ", ".join(before + _text(entry) for before, entry in entries) + closing
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_text(key)}: {_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, Path):
        value = str(value if str(value) == "-" else value.absolute())
    if isinstance(value, str):
        # Double quotes need no escaping inside a POSIX shell's single ones.
        plain = os.name != "nt" and not {"'", '"'} & set(value)
        return f'"{repr(value)[1:-1]}"' if plain else repr(value)
    if isinstance(value, int | float | None):
        return repr(value)
    raise WorkbenchError(
        f"A {type(value).__name__} in memory cannot be written as text. "
        "If it is a table, write it to a file, and use File."
    )


def _wrapped(value: Any, indent: int, taken: int) -> str:
    """The text on one line if it fits after `taken` characters, or else with an entry a line."""
    text, pieces = _text(value), _pieces(value)
    if pieces is None or taken + len(text) < _LINE:
        return text
    opening, entries, closing = pieces
    inner = indent + 4
    lines = [
        f"{' ' * inner}{before}{_wrapped(item, inner, inner + len(before))}," for before, item in entries
    ]
    return "\n".join([opening, *lines, " " * indent + closing])
