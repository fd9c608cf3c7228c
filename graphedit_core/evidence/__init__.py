"""Evidence beyond the skeleton (direction, weights, times and node columns) as features of node pairs."""
