"""Tables of different shapes for the races. The target is the last column."""

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification, make_friedman1

from tests.benchmarks.peers import DATA


def _clusters(rows, features, classes, informative):
    x, y = make_classification(rows, features, n_informative=informative, n_classes=classes, random_state=5)
    return pd.DataFrame(x.round(5)).add_prefix("x").assign(target=y.astype(str))


def _nominal(rows, counts):
    random = np.random.default_rng(5)
    codes = [
        random.zipf(1.3, rows) % count if count > 50 else random.integers(0, count, rows) for count in counts
    ]
    score = sum(random.normal(size=count)[column] for count, column in zip(counts[:5], codes, strict=False))
    frame = pd.DataFrame(
        {f"x{index}": np.char.add("v", column.astype(str)) for index, column in enumerate(codes)}
    )
    return frame.assign(target=np.where(score + random.normal(size=rows) / 2 > np.median(score), "yes", "no"))


def _missing(rows):
    frame = _clusters(rows, 20, 3, 8)
    gaps = np.random.default_rng(5).random(frame.shape) < 1 / 3
    gaps[:, -1] = False
    return frame.mask(gaps)


def _mixed(rows):
    """15 numbers and 5 columns of 6 categories, with 5 classes."""
    frame = _clusters(rows, 20, 5, 10)
    return frame.assign(
        **{name: pd.qcut(frame[name], 6, list("dbfaec")).astype(str) for name in frame.columns[:5]}
    )


def _public(name):
    frame = pd.read_csv(DATA / name)
    return frame.astype({frame.columns[-1]: str})


def _friedman(rows):
    x, y = make_friedman1(rows, noise=1, random_state=5)
    return pd.DataFrame(x.round(5)).add_prefix("x").assign(target=y.round(5))


SHAPES = {
    "Electricity": lambda: _public("elec.csv"),
    "500 features": lambda: _clusters(10_000, 500, 2, 20),
    "50 classes": lambda: _clusters(15_000, 20, 50, 12),
    "All nominal": lambda: _nominal(30_000, [3, 5, 8, 4, 12] * 4),
    "3,000 categories": lambda: _nominal(20_000, [3000, 5, 8, 1500, 12, 4]),
    "A third missing": lambda: _missing(20_000),
    "Regression": lambda: _friedman(20_000),
    "1,000 rows": lambda: _clusters(1_000, 8, 2, 5),
    "A million rows": lambda: _clusters(1_000_000, 8, 2, 5),
    "Long and mixed": lambda: _mixed(500_000),
    "Long regression": lambda: _friedman(1_000_000),
}


def write_arff(frame, path):
    with path.open("w") as file:
        file.write("@relation race\n")
        for name, column in frame.items():
            kind = "numeric" if column.dtype.kind == "f" else "{" + ",".join(sorted(column.unique())) + "}"
            file.write(f"@attribute {name} {kind}\n")
        file.write("@data\n")
        frame.to_csv(file, header=False, index=False, na_rep="?")
