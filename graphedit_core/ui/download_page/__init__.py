"""The Download page: exported files, and the history of the workspace."""
