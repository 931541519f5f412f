import random

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from workbench.tabular import numbers
from workbench.tabular.cells import matches, strings, words_of
from workbench.tabular.dates import DATE


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
@pytest.mark.parametrize("labels", [0, 3, 20_000])
def test_labels_are_coded_in_the_order_in_which_they_come(kind, labels):
    choices = [
        None,
        "",
        "\0",
        "é",
        *(f"{start}{n}" for n in range(labels) for start in ("", "a shared start ")),
    ]
    texts = random.Random(1).choices(choices, k=labels + 50)
    words = words_of(pa.array(texts, kind)[7:])
    codes = {text: code for code, text in enumerate(dict.fromkeys(t for t in texts[7:] if t is not None))}
    assert words.labels.to_pylist() == list(codes)
    assert words.indices.tolist() == [codes.get(text, -1) for text in texts[7:]]


@pytest.mark.parametrize("pattern", [DATE, numbers._ODD_SIGN_OR_DIGIT, *numbers._PATTERNS.values()])
def test_a_few_texts_match_as_they_would_among_many(pattern):
    pieces = ["1", "234", "2024-01-02", "3 Jan 2024", " 10:30", "INF", "٣", "３", *"-−.,e()' \n\u00a0"]
    draw = random.Random(1)
    texts = ["".join(draw.choices(pieces, k=draw.randint(0, 3))) for _ in range(3_000)]
    expected = pc.match_substring_regex(strings(texts), f"^(?:{pattern})$").to_pylist()
    assert [matches(strings([text]), pattern)[0] for text in texts] == expected
    assert any(expected)
