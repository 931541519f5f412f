"""Transforms of numeric features."""
