from urllib.error import URLError

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn import datasets
from sklearn.utils import Bunch

from tests.workbench.tabular.reading import refusal, sparse_rows, table_of, whole
from workbench.plugins.streams import OpenML, ScikitLearnData


@pytest.mark.parametrize("name", ["breast_cancer", "iris", "wine", "digits", "diabetes"])
def test_bundled_data_is_scikit_learns(name):
    data, batch = getattr(datasets, f"load_{name}")(), whole(ScikitLearnData(name=name))
    assert (batch.x == data.data).all() and (batch.y == data.target).all()
    assert batch.schema.classes == tuple(map(str, data.get("target_names", ())))


@pytest.fixture
def serve(monkeypatch):
    def serve(**data):
        def fetch(*, data_id, **options):
            if data_id != 61:
                raise URLError("no route")
            return Bunch(**data)

        monkeypatch.setattr(datasets, "fetch_openml", fetch)

    return serve


def test_openml_names_the_target(serve):
    serve(frame=pd.DataFrame({"y": pd.Categorical(["b", "a"], ["b", "a"]), "x": [1, 2]}), target_names=["y"])
    assert whole(OpenML(id=61)).schema.classes == ("b", "a")
    assert whole(OpenML(id=61, target="x")).schema.task == "regression"
    assert "Cannot get data set 62" in refusal(OpenML(id=62))


def test_other_openml_targets_are_no_inputs(serve):
    serve(frame=pd.DataFrame({"x": [1], "y": [2], "z": [3]}), target_names=["y", "z"])
    assert "several targets" in refusal(OpenML(id=61))
    assert table_of(OpenML(id=61, target="y")) == {"x": [1], "y": [2]}


@pytest.mark.parametrize("width", [3, 3000])
def test_sparse_openml_data(serve, width):
    matrix = scipy.sparse.csr_matrix(([5.0], ([1], [2])), (2, width))
    names = [f"w{n}" for n in range(width)]
    serve(
        frame=None, data=matrix, feature_names=names, target=np.array(["1", "-1"], object), target_names=["y"]
    )
    batch = whole(OpenML(id=61))
    assert table_of(batch)["y"] == ["1", "-1"]
    assert sparse_rows(batch) == [{}, {2: 5}] if width > 1000 else batch.x.tolist() == [[0, 0, 0], [0, 0, 5]]
