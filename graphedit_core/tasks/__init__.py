"""What users ask for. Pages, the CLI and benchmarks all call these functions."""
