"""The built-in plugins. A file added here appears in every interface."""
