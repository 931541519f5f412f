"""Streams whose rows come as they happen, or from a server."""
