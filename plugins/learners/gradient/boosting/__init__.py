"""Gradient-boosted trees that are fitted, one after another, to a sliding window."""
