import numpy as np
import pytest

from workbench import WorkbenchError
from workbench.batch import Batch
from workbench.plugins.streams import File

VALUES = ["", "a", "a ", "é", "12345678", "123456789", *(f"a long shared start {n}" for n in range(500))]


def write(path, cells):
    declared, rows = ",".join(f"'{value}'" for value in VALUES), "".join(f"{cell},x\n" for cell in cells)
    header = f"@relation r\n@attribute v {{{declared}}}\n@attribute c {{x,y}}\n@data\n"
    path.write_text(header + rows, encoding="utf-8")
    return File(path=path)


def test_each_cell_gets_the_place_of_its_declaration(tmp_path):
    with write(tmp_path / "a.arff", [*(f"'{value}'" for value in VALUES[::-1]), "?"]).start() as source:
        codes = Batch.join(list(source.batches())).x[:, 0]
    np.testing.assert_array_equal(codes, [*range(len(VALUES))[::-1], np.nan])


@pytest.mark.parametrize("cell", ["1234567", "123456780", "'a long shared start 500'"])
def test_a_value_that_only_starts_like_a_declared_one_is_refused(tmp_path, cell):
    with pytest.raises(WorkbenchError, match=r"line 6.*not a declared value"):
        list(write(tmp_path / "a.arff", ["a", cell]).start().batches())
