"""Input features of the denoiser. `registry` lists the feature groups; the other modules compute them."""
