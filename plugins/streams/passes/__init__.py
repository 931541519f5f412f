"""Streams that choose, reorder or repeat the rows of another, in flat memory."""
