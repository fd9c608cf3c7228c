"""Repair and synthesize networks with graph diffusion.

`__init__.pyi` lists the public names. Each is imported on first use, so `graphedit --help` does not import torch.
"""

import os

import lazy_loader

# On Linux, torch's OpenMP threads spin 300,000 times at a barrier. If two threads share a core, that makes an edit
# tens of times slower. OpenMP reads the limit when torch is imported.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
