"""Multilevel k-way graph partitioning on sparse matrices: coarsening, graph growing and refinement."""
