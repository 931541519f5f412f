"""Learners that look only at past labels."""
