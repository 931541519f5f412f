"""One generic form for every plugin and document. It edits the plain data that TOML would hold."""
