"""The entry point of fitting: the registry of training objectives, and the choice among them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from graphedit_core.diffusion.backbones.config import SGDMConfig
from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.errors import InputError
from graphedit_core.training.config import FitConfig
from graphedit_core.training.objectives.backbone import fit_backbone
from graphedit_core.training.objectives.generate import fit_generation
from graphedit_core.training.objectives.repair import fit_repair
from graphedit_core.training.objectives.restyle import fit_restyling
from graphedit_core.training.objectives.synthesize import fit_synthesis

Objective = Callable[[FitConfig], Model]

# For each task: the objective of the default denoiser, and that of a model with an `SGDMConfig`, if there is one.
OBJECTIVES: dict[str | None, tuple[Objective, Objective | None]] = {
    None: (fit_repair, fit_backbone),
    "expand": (fit_repair, fit_backbone),
    "denoise": (fit_repair, fit_backbone),
    "restyle": (fit_restyling, None),
    "synthesize": (fit_synthesis, None),
    "generate": (fit_generation, fit_backbone),
}


def fit_model(config: FitConfig) -> Model:
    """Return a copy of `config.base_model` that is trained with the objective for `config.task`."""
    default_objective, sgdm_objective = OBJECTIVES[config.task]
    objective = default_objective if config.sgdm_config is None else sgdm_objective
    if objective is None:
        raise InputError(f"A chosen backbone, sampler or context can expand, denoise and generate, not {config.task}.")
    return objective(config)


def resolve_sgdm_config(base_model: Model, **options: Any) -> SGDMConfig | None:
    """Return the `SGDMConfig` of `base_model`, overridden by those `options` that are not None.

    Return None if `base_model` has none and the options only name the default backbone or context. Any subgraph
    sampling option, even at its default value, selects training on sampled subgraphs.
    """
    overrides = {name: value for name, value in options.items() if value is not None}
    if base_model.sgdm_config is not None:
        return replace(base_model.sgdm_config, **overrides)
    sgdm_config = SGDMConfig(**overrides)
    if sgdm_config == SGDMConfig() and overrides.keys() <= {"backbone", "context"}:
        return None
    return sgdm_config
