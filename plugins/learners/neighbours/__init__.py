"""Learners that consult the most similar rows that they remember."""
