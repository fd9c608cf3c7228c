"""SGDM's Algorithm 1 on the user's own network, warm-started: one module for each task."""
