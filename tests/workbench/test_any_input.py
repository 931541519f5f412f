"""Whatever our own parsers are given, the outcome is a result or a clear error, and it comes quickly.

Sound inputs, and MOA's options one by one, are generated beside each parser's other tests.
"""

import time
from contextlib import contextmanager

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench import WorkbenchError
from workbench.cli.plugin_arguments import read_plugin
from workbench.errors import explain
from workbench.moa import read_task
from workbench.plugins.streams import SQL, File
from workbench.plugins.transforms import RuleCounts
from workbench.registry import KINDS, registry

ARFF = (
    "% note\n@relation r\n@attribute a numeric\n@attribute 'b c' {p,'q r'}\n@attribute s string\n"
    '@attribute d date "yyyy-MM-dd"\n@attribute y {no,yes}\n@data\n'
    "1.5,p,'it\\'s',2024-01-31,no\n?,'q r',x,?,yes,{2}\n{0 3,1 p,3 2024-02-01,4 yes}\n"
)
TASK = (
    'java moa.DoTask "EvaluatePrequential -l (meta.OzaBag -l (trees.HoeffdingTree -g 50) -s 3) -i 100 '
    '-s (ConceptDriftStream -s (ImbalancedStream -c 0.9;0.1) -d (generators.SEAGenerator -b) -p 5)" > out'
)
CALL = "OnDrift(learner=Pipeline(steps=[RuleCounts(patterns=['a .* b'])]), detector=DDM(warm_up=3), name='x')"
PIECES = [*"()[]{},;'\"\\%@?=-+.*: \t\r\n\0é²9e", "1e999", "nan", "9" * 30, "@data", "@attribute", "\ufeff"]
VALUES = [
    *(
        "0",
        "-1",
        "2",
        "0.5",
        "'~nobody at all'",
        "1e999",
        "9" * 400,
        "1j",
        "True",
        "None",
        "...",
        "''",
        "'x'",
    ),
    *(
        "'\\0'",
        "'\\ud800'",
        "b'x'",
        "[]",
        "[0]",
        "[[]]",
        "['x']",
        "[None]",
        "{}",
        "{1}",
        "{1: 2}",
        "{'use': 1}",
    ),
    *("{'a': [1]}", "{[]: 1}", "SEA", "DDM()", "[SEA, LED]", "NaiveBayes", "[Imputer]", "Nothing"),
]


def damaged(text):
    """The text with a few stretches replaced."""

    def apply(edits):
        changed = text
        for at, length, piece in edits:
            changed = changed[:at] + piece + changed[at + length :]
        return changed

    edit = st.tuples(st.integers(0, len(text)), st.integers(0, 12), st.sampled_from(["", *PIECES]))
    return st.lists(edit, max_size=3).map(apply)


@contextmanager
def working_or_explained(errors=WorkbenchError):
    try:
        yield
    except errors as error:
        assert 10 < len(explain(error)) < 5000


def read_arff(text, folder):
    (folder / "data.arff").write_text(text, encoding="utf-8")
    with File(path=folder / "data.arff").start() as source:
        assert all(batch.x.shape[1] == len(batch.schema.features) for batch in source.batches())


def read_call(text):
    assert read_plugin(registry().get("learners", "OnDrift"), text).label()


@settings(max_examples=300)
@given(damaged(ARFF))
def test_any_arff_file(tmp_path, text):
    with working_or_explained():
        read_arff(text, tmp_path)


@settings(max_examples=300)
@given(damaged(TASK))
def test_any_task_line(text):
    with working_or_explained():
        assert read_task(text)[0].learners


@settings(max_examples=300)
@given(damaged(CALL))
def test_any_call(text):
    with working_or_explained():
        read_call(text)


@pytest.mark.parametrize("kind", KINDS)
def test_any_value_for_any_setting(kind):
    for name, plugin in registry().all(kind).items():
        for text in (f"{name}({field}={value})" for field in plugin.model_fields for value in VALUES):
            with working_or_explained():
                assert isinstance(read_plugin(plugin, text), plugin)


@pytest.mark.parametrize(
    "piece", [*PIECES, "a ", "-l (", "/* ", "a=[", "a .* ", "@attribute a {", "'\\"], ids=ascii
)
def test_a_long_run_of_one_piece_is_dealt_with_quickly(tmp_path, piece):
    def repeated(length):
        return piece * (length // len(piece))

    read_arff(ARFF, tmp_path)  # Compiles.
    started = time.thread_time()
    for cut in (ARFF.index("a numeric"), ARFF.index("p,'q r'"), len(ARFF)):
        with working_or_explained():
            read_arff(ARFF[:cut] + repeated(40_000) + ARFF[cut:], tmp_path)
    with working_or_explained():
        read_task(f"EvaluatePrequential {repeated(19_000)}")
    with working_or_explained():
        read_call(f"OnDrift(name={repeated(99_000)}1)")
    with working_or_explained(ValueError):
        RuleCounts(patterns=[repeated(100_000)])
    with working_or_explained(ValueError):
        SQL(url="sqlite:///data.db", query=f"SELECT {repeated(100_000)}")
    # Linear work takes milliseconds, and quadratic work minutes.
    assert time.thread_time() - started < 10
