"""The default denoising network."""
