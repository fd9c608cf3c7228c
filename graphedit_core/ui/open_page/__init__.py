"""The Open page: uploads, sample networks and saved workspaces."""
