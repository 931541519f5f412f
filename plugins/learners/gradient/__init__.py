"""Learners that follow the gradient of a loss."""
