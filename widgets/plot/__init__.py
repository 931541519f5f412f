"""The live plot: metric curves over lanes of events, on one time axis."""
