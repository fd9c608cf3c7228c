"""Egonets and other samplers, windows, and global context."""
