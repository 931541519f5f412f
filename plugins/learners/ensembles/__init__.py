"""Learners that combine the votes of many members."""
