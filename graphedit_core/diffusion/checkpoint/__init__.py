"""Model weights and metadata, and their file format."""
