import json
from collections import Counter

import numpy as np
import pytest

from tests.workbench.tabular.reading import refusal, table_of, whole
from workbench.plugins.streams import File
from workbench.tabular.survey import survey

NAMES = """
ReutersCorn-test.arff WISDM.arff airline_passengers.arff airlines_2007.arff australian_sparse.arff.gz
elecNormNew.arff labor.arff moa_regression.arff moa_written_agrawal_drift.arff pendigits.arff
scipy_missing.arff scipy_nodata.arff scipy_quoted_nominal_spaces.arff scipy_test5.arff scipy_test7.arff
soybean.arff titanic.arff.gz vote.arff weather.nominal.arff elec.csv iris_timestamp.csv weather.csv
NEweather_class.csv NEweather_data.csv heart_scale
"""


@pytest.mark.parametrize("name", NAMES.split())
def test_a_public_file_agrees_with_its_facts(public_file, name):
    facts = json.loads(public_file("facts.json").read_text())[name]
    stream = File(path=public_file(name), target=facts.get("class_name"))
    found = survey(stream)
    assert found.rows == facts["rows"]
    assert len(found.columns) == (facts.get("attributes") or facts.get("columns") or facts["max_index"] + 1)
    assert sum(column.missing for column in found.columns) == facts.get("missing_cells", 0)
    assert found.classes == facts.get("class_counts")
    if "attribute_types" in facts:
        assert Counter(c.type.replace("text", "string") for c in found.columns) == facts["attribute_types"]
    if facts.get("class_name"):
        target = found.columns[facts["class_index"]]
        assert (target.name, target.missing) == (found.target, facts.get("class_missing", 0))
    if "target_sum" in facts:
        assert np.nansum(whole(stream).y) == pytest.approx(facts["target_sum"])


def test_a_relational_file_is_refused(public_file):
    assert "relational" in refusal(File(path=public_file("scipy_test9.arff")))


def test_the_weather_data_is_the_same_in_two_files_as_in_one(public_file):
    pair = File(path=public_file("NEweather_data.csv"), labels=public_file("NEweather_class.csv"))
    assert list(table_of(pair).values()) == list(table_of(File(path=public_file("weather.csv"))).values())
