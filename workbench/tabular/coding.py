"""The name under which frames.py takes `words_of`."""

from workbench.tabular.cells import words_of

coded_words = words_of
