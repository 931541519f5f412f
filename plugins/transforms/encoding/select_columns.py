from workbench.plugin import ColumnName
from workbench.plugins.transforms.encoding.column_choice import ColumnChoice


class SelectColumns(ColumnChoice):
    """Keeps only the chosen columns."""

    columns: tuple[ColumnName, ...] = ()
    """The columns to keep. If empty, all of them."""

    def keeps(self, is_named: bool) -> bool:
        return is_named or not self.columns
