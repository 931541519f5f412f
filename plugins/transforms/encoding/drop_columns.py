from workbench.plugin import ColumnName
from workbench.plugins.transforms.encoding.column_choice import ColumnChoice


class DropColumns(ColumnChoice):
    """Leaves out the chosen columns."""

    columns: tuple[ColumnName, ...] = ()
    """The columns to leave out."""

    def keeps(self, is_named: bool) -> bool:
        return not is_named
