"""Features of a pair, grouped by the evidence that they read. A link is never evidence for itself."""
