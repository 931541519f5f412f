import pandas as pd

from workbench.plugins.streams import Table
from workbench.study.jobs import Packer


def test_a_table_whose_clock_is_its_index_changes_with_it():
    def key(*times):
        frame = pd.DataFrame({"x": [1.0, 2.0], "y": ["p", "q"]}, pd.Index(times, name="t"))
        return Packer().parcel(Table(frame=frame, time="t")).key

    assert key(1, 2) == key(1, 2) != key(1, 5)
