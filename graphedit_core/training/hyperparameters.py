"""The tuned constants of each objective. A fitted model stores those that shaped it in `record["hyperparameters"]`."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class EdgeSplitConfig:
    """The sizes of the validation and training corruptions of a fit for repair.

    For expansion, the removable edges are those beyond a spanning forest. Otherwise they are all edges.

    Attributes:
        training_rate_range: Training error rates are log-uniform here, so that the model learns to use the rate.
        max_training_fraction: The largest fraction of the removable edges that a training corruption takes.
        validation_error_count: The preferred number of validation errors.
        min_validation_error_count: A lower bound on that number, where the network is large enough.
        validation_rate_range: Bounds on that number, as fractions of the edges.
        max_validation_fraction: The largest fraction of the removable edges that validation takes.
        training_negative_range: Bounds on the number of sampled non-edges in a training batch.
        validation_negative_count: The number of sampled non-edges in a validation or calibration batch.
        max_extrapolation_exponent: The largest power to which calibration raises the Platt scale.
    """

    training_rate_range: tuple[float, float] = (0.03, 0.2)
    max_training_fraction: float = 0.55
    validation_error_count: int = 600
    min_validation_error_count: int = 20
    validation_rate_range: tuple[float, float] = (0.02, 0.05)
    max_validation_fraction: float = 0.12
    training_negative_range: tuple[int, int] = (4000, 40_000)
    validation_negative_count: int = 120_000
    max_extrapolation_exponent: float = 2.5


@dataclass(frozen=True, kw_only=True)
class ValidationConfig:
    """Early stopping, checkpoint averaging and calibration.

    Attributes:
        min_interval: The step of the first validation, and the fewest steps between two validations.
        interval_growth: The ratio of the step counts of consecutive validations.
        early_stopping_check_count: A timed fit stops after this many validations outside `loss_tolerance`.
        loss_tolerance: Checkpoints within this relative distance of the lowest loss are equally good.
        averaged_checkpoint_count: How many of the latest such checkpoints are averaged.
        platt_penalties: The L2 penalties on the log of the Platt scale and on its bias, divided by the edge count.
    """

    min_interval: int = 20
    interval_growth: float = 1.5
    early_stopping_check_count: int = 3
    loss_tolerance: float = 0.007
    averaged_checkpoint_count: int = 3
    platt_penalties: tuple[float, float] = (60, 15)


@dataclass(frozen=True, kw_only=True)
class RepairConfig:
    """Fine-tuning for expansion and denoising.

    Attributes:
        learning_rate: The peak learning rate.
        expansion_input_noise_std: The noise on the input features in expansion batches.
        denoising_input_noise_std: The same in denoising batches, where more noise lowers precision.
        l2_sp_decay: The weight decay toward the initial parameters.
        averaging_fraction: The parameter average spans about this fraction of the steps so far.
        max_encoder_edge_count: Above this edge count, the encoder is frozen and only the pair decoder trains.
        max_path_node_count: Above this node count, path counts are computed once per batch. Their cost is quadratic.
        frozen_pairs_per_step: The pairs in each step's loss when the encoder is frozen.
        frozen_steps_per_batch: The steps between new batches when the encoder is frozen.
        max_steps_per_batch: The upper bound on those steps otherwise.
        step_cost_ratio: Within that bound, they are nodes^2 / (step_cost_ratio * (edges + nodes)).
        cached_batch_count: The number of recent batches that the steps cycle through.
        seconds_per_edge: The estimated CPU time of a batch and a pass over it has this term for each edge,
        seconds_per_node_edge: and this one for each unit of nodes * (edges + edges_per_node_cost * nodes).
        edges_per_node_cost: The cost of a node in the dense column blocks, relative to that of an edge.
        min_training_seconds: Batches are sampled windows unless the time limit covers this much training,
        min_batch_count: and this many batches of the whole network.
    """

    learning_rate: float = 5e-3
    expansion_input_noise_std: float = 0.17
    denoising_input_noise_std: float = 0.05
    l2_sp_decay: float = 1.5
    averaging_fraction: float = 0.2
    max_encoder_edge_count: int = 30_000
    max_path_node_count: int = 1500
    frozen_pairs_per_step: int = 16_000
    frozen_steps_per_batch: int = 60
    max_steps_per_batch: int = 6
    step_cost_ratio: int = 800
    cached_batch_count: int = 6
    seconds_per_edge: float = 1e-5
    seconds_per_node_edge: float = 4e-9
    edges_per_node_cost: float = 5
    min_training_seconds: float = 4
    min_batch_count: int = 5
    split: EdgeSplitConfig = EdgeSplitConfig()
    validation: ValidationConfig = ValidationConfig()


@dataclass(frozen=True, kw_only=True)
class RegressorConfig:
    """Training of the style regressors.

    Attributes:
        learning_rate: The peak learning rate.
        time_fraction: The regressors' fraction of the time of a fit for restyling.
        node_count_range: The size limit of each batch's egonets is log-uniform in this range.
        entries_per_batch: The approximate number of adjacency entries in a batch.
        batch_size_range: Bounds on the number of egonets in a batch.
        on_demand_step_count: The steps for a regressor that `restyle` trains because the model has none.
        max_flip_count: Each egonet is paired with a copy in which up to this many pairs are flipped.
        difference_weight: The weight of the relative error of the predicted difference between the two.
    """

    learning_rate: float = 5e-3
    time_fraction: float = 0.4
    node_count_range: tuple[int, int] = (8, 200)
    entries_per_batch: int = 30_000
    batch_size_range: tuple[int, int] = (2, 8)
    on_demand_step_count: int = 300
    max_flip_count: int = 4
    difference_weight: float = 1.0


@dataclass(frozen=True, kw_only=True)
class SynthesisConfig:
    """Fine-tuning for conditional egonet synthesis.

    Attributes:
        learning_rate: The peak learning rate.
        pairs_per_batch: The cost limit of a batch, in pairs.
        graph_overhead: The fixed cost of each graph, in pairs.
        unconditional_fraction: The fraction of steps on all egonets instead of the reference, for weaker guidance.
        uniform_noise_fraction: The fraction of examples whose stationary density is 1/2.
        label_noise_exponent: The label noise rate is this power of the timestep. Above 1, the labels are denoised
            before the edges. Otherwise a few reverse steps lose part of their correlation, which is the homophily.
    """

    learning_rate: float = 4e-3
    pairs_per_batch: int = 9000
    graph_overhead: int = 200
    unconditional_fraction: float = 0.15
    uniform_noise_fraction: float = 0.03
    label_noise_exponent: float = 4.0


@dataclass(frozen=True, kw_only=True)
class GenerationConfig:
    """Fine-tuning for the generation of patches.

    Attributes:
        learning_rate: The peak learning rate.
        edges_per_batch: The approximate number of edges in a batch.
        max_batch_size: The largest number of patches in a batch.
        negatives_per_edge: The number of sampled non-edges for each edge.
    """

    learning_rate: float = 2e-3
    edges_per_batch: int = 2000
    max_batch_size: int = 8
    negatives_per_edge: int = 2


@dataclass(frozen=True, kw_only=True)
class BackboneConfig:
    """Training on sampled subgraphs. Each backbone defines its own learning rate.

    Attributes:
        initial_subgraph_count: The subgraphs that are sampled before training, which give the edge density.
        subgraphs_per_step: The subgraphs that each step adds, so that a large network needs no full cover first.
        pairs_per_batch: The approximate number of pairs in a batch.
        batch_size_range: Bounds on the number of subgraphs in a batch.
        bucket_size_ratio: The largest ratio of node counts within a batch.
        context_error_rate: The corruption under which positional encodings locate a node but reveal no single edge.
        min_steps_per_context: The fewest steps between two computations of the encodings.
        edges_per_context_step: Each this many edges of the network add one step to that interval.
    """

    initial_subgraph_count: int = 128
    subgraphs_per_step: int = 6
    pairs_per_batch: int = 3000
    batch_size_range: tuple[int, int] = (2, 48)
    bucket_size_ratio: float = 1.4
    context_error_rate: float = 0.3
    min_steps_per_context: int = 4
    edges_per_context_step: int = 250
