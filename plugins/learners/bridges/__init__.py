"""Learners from other libraries. The libraries are imported only when a model starts."""
