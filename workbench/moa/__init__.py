"""MOA's task lines as experiments."""

from workbench.moa.tasks import read_task

__all__ = ["read_task"]
