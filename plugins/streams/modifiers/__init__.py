"""Streams that change or combine other streams."""
