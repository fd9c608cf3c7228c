"""Noise processes, the denoiser, the reverse sampler, guidance and training."""
