"""The only place where inference depends on the kind of model."""

from dataclasses import dataclass

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.inference.backbone_generation import generate_by_voting
from graphedit_core.inference.backbone_scorer import BackboneScorer
from graphedit_core.inference.denoiser_scorer import DenoiserScorer
from graphedit_core.inference.generator import GeneratorFn
from graphedit_core.inference.scorer import Scorer
from graphedit_core.inference.stitching import generate_by_stitching


@dataclass(frozen=True)
class Pipeline:
    """The implementations of the inference stages for one kind of model."""

    scorer_type: type[Scorer]
    generate_edges: GeneratorFn


def select_pipeline(model: Model) -> Pipeline:
    """Return the stages that run `model`."""
    if model.sgdm_config is None:
        return Pipeline(DenoiserScorer, generate_by_stitching)
    return Pipeline(BackboneScorer, generate_by_voting)
