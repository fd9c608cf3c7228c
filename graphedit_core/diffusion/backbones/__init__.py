"""The graph diffusion models that SGDM can use instead of the default denoiser."""

from graphedit_core.diffusion.backbones.base import Backbone
from graphedit_core.diffusion.backbones.digress import DiGressBackbone
from graphedit_core.diffusion.backbones.edge import EDGEBackbone
from graphedit_core.diffusion.backbones.gdss import GDSSBackbone

BACKBONES: dict[str, type[Backbone]] = {"digress": DiGressBackbone, "edge": EDGEBackbone, "gdss": GDSSBackbone}
