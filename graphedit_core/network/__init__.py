"""Networks, changes to them, conditions and statistics."""
