"""Scoring, sampling and generation with a trained model, on arrays of node indices."""
