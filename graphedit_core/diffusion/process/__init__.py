"""The forward process and its posterior. Nothing here has weights."""
