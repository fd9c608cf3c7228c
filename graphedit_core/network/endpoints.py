"""The `between` constraint on the endpoints of a pair."""

import numpy as np


def match_endpoints(source_masks: np.ndarray, target_masks: np.ndarray) -> np.ndarray:
    """Return whether each pair has one endpoint in each of two node sets, in either orientation.

    Args:
        source_masks: Membership of the source nodes in the two sets, shape (..., 2).
        target_masks: The same for the target nodes. The leading dimensions are broadcast.
    """
    forward_mask = source_masks[..., 0] & target_masks[..., 1]
    backward_mask = source_masks[..., 1] & target_masks[..., 0]
    return forward_mask | backward_mask
