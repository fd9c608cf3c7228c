"""Edge differential privacy. The edges affect a private twin only through `release.py`."""
