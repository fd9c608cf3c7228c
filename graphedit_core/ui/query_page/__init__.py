"""The Query page: the probabilities of given pairs, recommendations for one node, and adding a node."""
