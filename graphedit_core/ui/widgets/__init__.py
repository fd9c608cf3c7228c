"""Controls and helpers that several pages share."""
