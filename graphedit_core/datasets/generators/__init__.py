"""Random graph generators.

Each `generate_*` function takes a NumPy generator and an approximate `node_count`, draws its own model parameters from
wide priors, and returns an (edge_count, 2) array of node indices that may contain self-loops and duplicates.
"""
