"""The Model page: evaluation, fitting, and the fitted models of a workspace."""
