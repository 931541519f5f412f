"""The promises that every plugin keeps, as checks that its author can run."""

from workbench.checks.contracts import ContractError, check_plugin, checks_for

__all__ = ["ContractError", "check_plugin", "checks_for"]
