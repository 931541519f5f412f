"""Transforms that choose columns, or make features of categories, text and time."""
