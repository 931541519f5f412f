"""Plots as plain data, which the window draws too, and as matplotlib figures for export."""
