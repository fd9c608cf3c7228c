"""CDGraph: conditional generation of egonets in which most nodes meet two conditions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.errors import InputError
from graphedit_core.inference.egonet_generation import build_egonet_dataset, sample_templates
from graphedit_core.inference.egonet_sampling import (
    ExactGuidance,
    TrainedGuidance,
    get_label_noise_exponent,
    sample_egonets,
)
from graphedit_core.network.coercion import NetworkLike, coerce_network
from graphedit_core.network.conditions import (
    BOTH_CONDITIONS_CLASSES,
    CLASS_NAMES,
    CONDITION_COLUMNS,
    FIRST_CONDITION_CLASSES,
    Condition,
)
from graphedit_core.network.network import Network
from graphedit_core.progress import ProgressCallback, report_progress, scale_progress
from graphedit_core.runtime.devices import DeviceLike, describe_device, run_with_oom_fallback
from graphedit_core.runtime.parallel import get_worker_device
from graphedit_core.subgraphs.egonet_dataset import MIN_REFERENCE_COUNT, EgonetDataset, LabeledEgonet
from graphedit_core.training.condition_classifiers import HIERARCHY, get_condition_classifiers
from graphedit_core.validation import check_choice, check_count, check_seed

# The classes that must hold the majority of each graph's nodes.
GUIDANCE_LEVELS: dict[str, Sequence[int]] = {
    "dual": BOTH_CONDITIONS_CLASSES,
    "single": FIRST_CONDITION_CLASSES,
    "none": (),
}
CLASSIFIERS = ("exact", "trained")
REFERENCES = ("majority", "all")
MAX_GRAPH_COUNT = 10_000
MAX_STEP_COUNT = 1000
SYNTHESIS_STEP_COUNT = 12
_CLASSIFIER_PROGRESS_FRACTION = 0.6


@dataclass(frozen=True, kw_only=True)
class Synthesis:
    """The synthetic egonets from `synthesize`.

    Attributes:
        graphs: The egonets. Each has the boolean node columns condition_1 and condition_2, and its ego first. Its
            `attributes` hold the text of each condition, under the same two names.
        conditions: The two conditions.
        guidance: The `guidance` argument.
        classifier: The `classifier` argument.
        device: Where the model ran.
        notes: Warnings for the user.
        egonets: The same graphs as adjacency matrices with node classes.
        reference: The real egonets that the graphs should resemble.

    Example:
        >>> import networkx as nx
        >>> conditions = [Condition("club", "==", "Officer"), Condition("degree", ">=", 2)]
        >>> result = synthesize(nx.karate_club_graph(), conditions, count=2, steps=2)
        >>> list(result.graphs[0].nodes.columns)
        ['condition_1', 'condition_2']
        >>> result.combined.attributes["condition_2"]
        'degree >= 2'
    """

    graphs: list[Network]
    conditions: tuple[Condition, Condition]
    guidance: str
    classifier: str
    device: str
    notes: list[str] = field(default_factory=list)
    egonets: list[LabeledEgonet]
    reference: EgonetDataset

    @property
    def combined(self) -> Network:
        """All the graphs as the components of one network. The id "g7n0" is node 0, the ego, of graph 7."""
        nodes = pd.concat([graph.nodes for graph in self.graphs])
        edges = pd.concat([graph.edges for graph in self.graphs])
        return Network(nodes, edges, attributes=_describe_conditions(self.conditions))

    def __repr__(self) -> str:
        return f"<Synthesis: {len(self.graphs):,} graphs, {self.conditions[0]} and {self.conditions[1]}>"


def synthesize(
    network: NetworkLike,
    conditions: Sequence[Condition],
    *,
    count: int = 100,
    guidance: str = "dual",
    classifier: str = "exact",
    reference: str = "majority",
    steps: int = SYNTHESIS_STEP_COUNT,
    uniform_noise: bool = False,
    model: Model | None = None,
    seed: int = 0,
    device: DeviceLike = None,
    ray: str | None = None,
    progress: ProgressCallback | None = None,
) -> Synthesis:
    """Generate graphs like the network's one-hop egonets, in each of which most nodes meet two conditions.

    Args:
        network: A `Network`, a NetworkX graph or an edge table.
        conditions: Two conditions on node columns.
        count: Number of graphs.
        guidance: What most nodes of each graph must meet: both conditions ("dual"), the first ("single"), or "none".
        classifier: What guides the samples. "exact" computes the probability of the majority in closed form, and
            guarantees it. "trained" is the CDGraph paper's method: classifiers that are first trained on the network's
            egonets reweight both edges and conditions, and some graphs can lack the majority.
        reference: The real egonets whose sizes, densities and class proportions are modeled: those with the majority
            that `guidance` requires ("majority"), or "all", which makes the levels of `guidance` comparable.
        steps: Number of reverse steps.
        uniform_noise: Whether the edge prior is 1/2, as in the CDGraph paper, instead of each graph's density. The
            node classes still start from their marginal prior, and guidance still matches the density.
        model: By default, the pretrained denoiser.
        seed: Seed of the samples.
        device: A torch device. By default, CUDA if available, else the CPU.
        ray: Address of a Ray cluster that samples the batches.
        progress: Called with an `Update` as the task advances.

    Returns:
        The graphs, with the real egonets that `fidelity` compares them to.

    Raises:
        InputError: If an argument is invalid, no node meets both conditions, `model` was fitted for other
            conditions, or `classifier` is "trained" and no real egonet has the majority.

    Example:
        >>> import networkx as nx
        >>> conditions = [Condition("club", "==", "Officer"), Condition("degree", ">=", 2)]
        >>> len(synthesize(nx.karate_club_graph(), conditions, count=3, steps=2).graphs)
        3
    """
    check_count("count", count, 1, MAX_GRAPH_COUNT)
    check_count("steps", steps, 1, MAX_STEP_COUNT)
    check_choice("guidance", guidance, GUIDANCE_LEVELS)
    check_choice("classifier", classifier, CLASSIFIERS)
    check_choice("reference", reference, REFERENCES)
    check_seed(seed)
    labels, dataset = build_egonet_dataset(coerce_network(network).sort_by_id(), conditions)
    model = model or Model.load_pretrained()
    _check_model_conditions(model, labels.conditions)

    report_progress(progress, 0, "Reading the real egonets")
    majority_classes = GUIDANCE_LEVELS[guidance]
    sampler_guidance: ExactGuidance | TrainedGuidance = ExactGuidance(majority_classes)
    sampling_progress = progress
    if classifier == "trained" and majority_classes:
        training_progress = scale_progress(progress, 0, _CLASSIFIER_PROGRESS_FRACTION)
        sampler_guidance = _build_trained_guidance(dataset, guidance, model, training_progress)
        sampling_progress = scale_progress(progress, _CLASSIFIER_PROGRESS_FRACTION, 1)

    reference_egonets = dataset
    notes = []
    if reference == "majority" and majority_classes:
        reference_egonets = dataset.select_reference(majority_classes)
        notes = _get_scarcity_warnings(dataset, guidance)
    exact_classes = majority_classes if classifier == "exact" else ()
    templates = sample_templates(reference_egonets, exact_classes, count=count, uniform_noise=uniform_noise, seed=seed)
    run_sampler = partial(
        sample_egonets, model, templates, sampler_guidance, step_count=steps, ray=ray, progress=sampling_progress
    )
    egonets, used_device, device_notes = run_with_oom_fallback(get_worker_device(device, ray), run_sampler)

    attributes = _describe_conditions(labels.conditions)
    graphs = [egonet.to_network(f"g{number}n", attributes) for number, egonet in enumerate(egonets, 1)]
    report_progress(progress, 1, "Done")
    return Synthesis(
        graphs=graphs,
        conditions=labels.conditions,
        guidance=guidance,
        classifier=classifier,
        device=describe_device(used_device),
        egonets=egonets,
        notes=[*notes, *_get_validity_warnings(egonets, guidance), *device_notes],
        reference=reference_egonets,
    )


def _describe_conditions(conditions: Sequence[Condition]) -> dict[str, str]:
    """Return the network attributes that define the two condition columns."""
    return dict(zip(CONDITION_COLUMNS, map(str, conditions), strict=True))


def _describe_requirement(guidance: str) -> str:
    return "both conditions" if guidance == "dual" else "the first condition"


def _build_trained_guidance(
    dataset: EgonetDataset, guidance: str, model: Model, progress: ProgressCallback
) -> TrainedGuidance:
    """Return the classifiers down to the level of `guidance`. Raise InputError if that has no positive example."""
    majority_classes = GUIDANCE_LEVELS[guidance]
    if not dataset.has_majority(majority_classes).any():
        raise InputError(
            f"Most nodes meet {_describe_requirement(guidance)} in none of the {len(dataset):,} real egonets, so a "
            "trained classifier has no positive example. Use the exact classifier."
        )
    classifiers = get_condition_classifiers(dataset, get_label_noise_exponent(model), progress)
    excluded_classes = np.setdiff1d(np.arange(len(CLASS_NAMES)), dataset.classes).tolist()
    return TrainedGuidance(classifiers[: HIERARCHY.index(majority_classes) + 1], excluded_classes)


def _get_scarcity_warnings(dataset: EgonetDataset, guidance: str) -> list[str]:
    """Return a warning if too few real egonets have the majority to serve as the reference."""
    majority_count = np.count_nonzero(dataset.has_majority(GUIDANCE_LEVELS[guidance]))
    if majority_count >= MIN_REFERENCE_COUNT:
        return []
    return [
        f"Most nodes meet {_describe_requirement(guidance)} in {majority_count or 'none'} of the {len(dataset):,} real "
        f"egonets. That is fewer than {MIN_REFERENCE_COUNT}, so the structure follows all egonets."
    ]


def _get_validity_warnings(egonets: Sequence[LabeledEgonet], guidance: str) -> list[str]:
    """Return a warning if some `egonets` lack the majority that `guidance` requires."""
    majority_classes = GUIDANCE_LEVELS[guidance]
    valid_count = np.count_nonzero([egonet.get_class_fraction(majority_classes) > 0.5 for egonet in egonets])
    if not majority_classes or valid_count == len(egonets):
        return []
    return [
        f"Most nodes meet {_describe_requirement(guidance)} in only {valid_count:,} of the {len(egonets):,} synthetic "
        "graphs. The exact classifier guarantees that majority."
    ]


def _check_model_conditions(model: Model, conditions: Sequence[Condition]) -> None:
    """Raise InputError if `model` was fitted for synthesis under other conditions."""
    fitted_keys = model.metadata.conditions
    if fitted_keys is None or list(fitted_keys) == [condition.key for condition in conditions]:
        return
    description = " and ".join(
        str(Condition(column, operator, values if operator == "in" else values[0]))
        for column, operator, values in fitted_keys
    )
    raise InputError(f"This model was fitted for other conditions ({description}). Use those, or fit again.")
