"""The Study view: building a study, running it, reading its results, and tuning."""
