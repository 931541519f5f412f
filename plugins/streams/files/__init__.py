"""Streams that read files and public data sets."""
