"""Incremental decision trees, and naive Bayes, which is a tree of one leaf."""
