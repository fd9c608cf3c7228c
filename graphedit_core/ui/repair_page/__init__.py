"""The Repair page: missing and false edges anywhere in the network."""
