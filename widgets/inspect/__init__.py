"""The inspectors: a look inside the selected learner."""
