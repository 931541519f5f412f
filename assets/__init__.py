"""The icon and the example experiments."""
