"""The posterior of one reverse step from t to s < t, for edges and for node labels.

`noise_t` and `noise_s` are the cumulative probabilities that a variable was resampled from the stationary distribution
by those times, so 0 <= noise_s < noise_t <= 1.
"""

from torch import Tensor


def compute_flip_probability(error_prob: Tensor, stationary_prob: Tensor, noise_t: Tensor, noise_s: Tensor) -> Tensor:
    """Return P(x_s != x_t | x_t), marginalized over x_0.

    Args:
        error_prob: P(x_0 != x_t | x_t), shape (pair_count,).
        stationary_prob: Probability of x_t under the stationary distribution, shape (pair_count,).
        noise_t: Cumulative resampling probability at t.
        noise_s: Cumulative resampling probability at s.
    """
    step_noise = _compute_step_noise(noise_t, noise_s)
    flip_given_error = (1 - noise_s * stationary_prob) * step_noise / noise_t.clamp(min=1e-30)
    unchanged_prob = (1 - noise_t + noise_t * stationary_prob).clamp(min=1e-12)
    flip_given_correct = noise_s * (1 - stationary_prob) * step_noise * stationary_prob / unchanged_prob
    return error_prob * flip_given_error + (1 - error_prob) * flip_given_correct


def compute_label_posterior(
    clean_probs: Tensor, labels: Tensor, prior: Tensor, noise_t: Tensor, noise_s: Tensor
) -> Tensor:
    """Return P(x_s | x_t) = q(x_t | x_s) sum_x0 q(x_s | x_0) P(x_0 | x_t) / q(x_t | x_0), shape (..., c).

    Args:
        clean_probs: P(x_0 | x_t), shape (..., c).
        labels: One-hot x_t, shape (..., c).
        prior: The stationary distribution, broadcastable to (..., c).
        noise_t: Cumulative resampling probability at t.
        noise_s: Cumulative resampling probability at s.
    """
    step_noise = _compute_step_noise(noise_t, noise_s)
    stationary_prob = (labels * prior).sum(-1, keepdim=True)
    clean_weights = clean_probs / ((1 - noise_t) * labels + noise_t * stationary_prob).clamp(min=1e-12)
    step_likelihood = (1 - step_noise) * labels + step_noise * stationary_prob
    return step_likelihood * ((1 - noise_s) * clean_weights + noise_s * prior * clean_weights.sum(-1, keepdim=True))


def _compute_step_noise(noise_t: Tensor, noise_s: Tensor) -> Tensor:
    """Return the probability of resampling between s and t."""
    return (noise_t - noise_s) / (1 - noise_s).clamp(min=1e-12)
