"""Pretraining on generated graphs. No real data goes into the shipped weights."""
