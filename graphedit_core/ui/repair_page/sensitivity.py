"""A table of how the suggestions would change if the given rate were different."""

import numpy as np

from graphedit_core.ui import session, text

COMPARED_RATES = (0.02, 0.05, 0.1, 0.25)


def show_rate_sensitivity(review_name: str) -> None:
    """For a search with one given rate, show the counts of probable and of correct suggestions at other rates."""
    workspace = session.current()
    review = workspace.project.reviews[review_name]
    given_rate = review.provenance.options.get("rate")
    if not isinstance(given_rate, float):
        return
    from graphedit_core.tasks.rate_sensitivity import compute_odds_factor, scale_odds  # imports torch

    pending = workspace.get_pending_changes(review_name)
    all_probabilities = review.suggestions["probability"].to_numpy(float)
    listed_probabilities = pending["probability"][pending["verdict"] != "rejected"].to_numpy(float)
    accepted_probabilities = workspace.get_accepted_changes(review_name)["probability"].to_numpy(float)
    edge_count = max(workspace.network.adjacency.nnz // 2, 1)
    rows = []
    for rate in sorted({*COMPARED_RATES, given_rate}):
        factor = compute_odds_factor(all_probabilities, review.provenance.task, edge_count, given_rate, rate)
        probable_count = np.count_nonzero(scale_odds(listed_probabilities, factor) >= 0.5)
        correct_count = round(scale_odds(accepted_probabilities, factor).sum())
        label = f"{100 * rate:g}% (used)" if rate == given_rate else f"{100 * rate:g}%"
        rows.append([label, f"{probable_count:,}", f"{correct_count:,}"])
    text.show_table(rows, header=["Rate", "Rows from 50%", f"Right of {len(accepted_probabilities):,}"])
    text.show_caption("The other rows rescale this list's odds. Search again to confirm one.")
