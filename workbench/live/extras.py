"""The optional libraries behind live sources."""

from importlib import import_module
from typing import Any

from workbench.errors import WorkbenchError


def optional(module: str, package: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise WorkbenchError(
            f'This needs {package}, which is not installed. Run: pip install "drift-workbench[{extra}]"'
        ) from None
