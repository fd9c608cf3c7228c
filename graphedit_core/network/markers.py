"""The edge columns that mark added edges and imputed weights."""

ADDED_COLUMN = "graphedit_added"  # boolean: True on an added edge
PROBABILITY_COLUMN = "graphedit_probability"  # the predicted probability of an added edge
IMPUTED_WEIGHT_COLUMN = "graphedit_imputed_weight"  # boolean: True where a weight was not observed
