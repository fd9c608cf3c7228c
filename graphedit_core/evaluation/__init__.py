"""Link prediction baselines, the metrics of SGDM and CDGraph, and the evaluation of a model on a network."""
