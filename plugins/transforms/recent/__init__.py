"""Transforms that add features from the rows that have just gone by."""
