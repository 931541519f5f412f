"""Naive Bayes, and the parts of it that the leaves of trees share."""
