"""History, undo, project files and background jobs."""
