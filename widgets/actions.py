"""Commands that appear in menus and on buttons."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QToolButton

from workbench.widgets.controls import tip
from workbench.widgets.icons import set_icon


def action(
    parent: QObject,
    text: str,
    on_trigger: Callable[[], object],
    keys: str | QKeySequence.StandardKey = "",
    icon: str = "",
    help: str = "",
) -> QAction:
    made = QAction(text, parent)
    made.triggered.connect(lambda: on_trigger())
    made.setIconVisibleInMenu(False)
    if isinstance(keys, QKeySequence.StandardKey):
        made.setShortcuts(keys)
    else:
        made.setShortcuts(QKeySequence.listFromString(keys) if keys else [])
    if icon:
        set_icon(made, icon)
    shortcut = made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    made.setToolTip(tip((help or made.iconText()) + f" ({shortcut})" * bool(shortcut)))
    return made


def action_button(command: QAction, text: str = "", look: str = "flat") -> QToolButton:
    """A button that shows the command's icon, and some text if given."""
    made = QToolButton()
    made.setAccessibleName(command.iconText())
    made.setProperty("look", look)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if text:
        command.setIconText(text)
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    made.setDefaultAction(command)
    return made
