"""Devices, parallel execution on threads or a cluster, scheduling, and atomic file writes."""
