"""Guidance functions: each modifies the denoiser's prediction p(x_0 | x_t) toward a condition.

All implement `diffusion.sampler.GuidanceFn`, so they compose, and the reverse process depends on none of them.
"""
