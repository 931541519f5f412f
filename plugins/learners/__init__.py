"""The built-in learners."""

from workbench.registry import exports

__getattr__, __dir__ = exports(__name__)
