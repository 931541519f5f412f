"""Streams that make their own rows."""
