"""The training loop, its data and regularization, and one objective for each task."""
