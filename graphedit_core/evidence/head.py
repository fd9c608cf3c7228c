"""A residual on the denoiser's logit, learned from corruptions of one network.

Each of several folds trains one linear model and one MLP. Their out-of-fold predictions decide how much of each
residual is used, so a residual that does not generalize gets a weight near 0.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from pandas.util import hash_array
from scipy.optimize import minimize
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, silu
from torch.optim.adamw import adamw

from graphedit_core.progress import ProgressCallback, report_progress

_MIN_BLEND_WEIGHT = 0.01


@dataclass(frozen=True, kw_only=True)
class HeadConfig:
    """Hyperparameters of the head.

    Attributes:
        fold_count: Cross-validation folds, each with its own models.
        width: Hidden units in each of an MLP's two layers.
        step_count: Optimizer steps.
        batch_size: Pairs in a step, of which a quarter are errors.
        learning_rate: Peak AdamW learning rate.
        weight_decay: AdamW weight decay.
        input_noise_std: Gaussian noise on the standardized features, against memorizing pairs.
        blend_prior_strength: L2 penalty, in nats, that pulls the residuals' weights toward 0.
    """

    fold_count: int = 4
    width: int = 48
    step_count: int = 240
    batch_size: int = 768
    learning_rate: float = 1e-2
    weight_decay: float = 0.3
    input_noise_std: float = 0.2
    blend_prior_strength: float = 4.0


@dataclass(frozen=True, kw_only=True)
class TrainingSet:
    """Sampled pairs of the corrupted networks.

    Attributes:
        features: Shape (pair_count, feature_count).
        base: Inputs of the base model, which recalibrates the denoiser's logit; shape (pair_count, base_count).
        labels: Whether each pair is an injected error.
        weights: Inverse sampling probabilities.
        keys: Link keys. A link is in the same fold in every corruption.
        labeled_fraction: Injected errors over all errors. The network's own errors are unlabeled positives.
    """

    features: np.ndarray
    base: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    keys: np.ndarray
    labeled_fraction: float


def compute_pu_loss(logits: Tensor, labels: Tensor, labeled_fraction: float) -> Tensor:
    """Return each pair's cross-entropy, if an error is labeled with probability `labeled_fraction`."""
    log_positive = logsigmoid(logits) + np.log(labeled_fraction)
    log_negative = torch.logaddexp(logsigmoid(-logits), logsigmoid(logits) + np.log(1 - labeled_fraction + 1e-12))
    return -torch.where(labels, log_positive, log_negative)


class ResidualHead(nn.Module):
    def __init__(self, data: TrainingSet, config: HeadConfig, generator: torch.Generator) -> None:
        super().__init__()
        features = torch.from_numpy(data.features)
        # Errors are rare, so they count for half of the statistics.
        labels = torch.from_numpy(data.labels)
        balance = torch.where(labels, 0.5 / labels.sum(), 0.5 / (~labels).sum())
        self.mean = balance @ features
        std = (balance @ (features - self.mean).square()).sqrt()
        self.scale = torch.where(std > 1e-4, 1 / std.clamp(min=1e-4), 0)

        def create_parameter(input_count: int, output_count: int, gain: float) -> nn.Parameter:
            values = torch.randn(config.fold_count, input_count, output_count, generator=generator)
            return nn.Parameter(values * gain / input_count**0.5)

        self.input_weight = create_parameter(features.shape[1], config.width, 0.7)
        self.input_bias = create_parameter(1, config.width, 0.1)
        self.hidden_weight = create_parameter(config.width, config.width, 0.7)
        self.output_weight = create_parameter(config.width, 1, 0)
        self.linear_weight = create_parameter(features.shape[1], 1, 0)
        self.output_bias = create_parameter(1, 2, 0)
        self.base_weight = _fit_logistic(data.base, data, prior_strength=0.1, nonnegative=False)
        self.blend = torch.zeros(4)  # of the base logit, the linear residual, the MLP residual and 1

    @property
    def uses_features(self) -> bool:
        """Whether validation gave either residual a weight."""
        return bool(self.blend[1:3].sum() > _MIN_BLEND_WEIGHT)

    def standardize(self, features: Tensor) -> Tensor:
        return ((features - self.mean) * self.scale).clamp(-5, 5)

    def forward(self, inputs: Tensor) -> Tensor:
        """Return the linear and the MLP residual of each fold, shape (fold_count, pair_count, 2)."""
        # Pairs are the last axis, so that each fold's activations are contiguous.
        projected = torch.addmm(self.input_bias.view(-1, 1), self.input_weight.mT.flatten(0, 1), inputs.T)
        hidden = silu(projected).unflatten(0, (len(self.input_weight), -1))
        hidden = silu(self.hidden_weight.mT @ hidden).add_(hidden)
        linear_residuals = 0.2 * self.linear_weight[..., 0] @ inputs.T
        return torch.stack([linear_residuals, (hidden * self.output_weight).sum(1)], -1) + self.output_bias

    @torch.no_grad()
    def predict_logits(self, features: np.ndarray, base: np.ndarray) -> np.ndarray:
        chunks = torch.from_numpy(features).split(4096)
        residuals = torch.cat([self(self.standardize(chunk)).mean(0) for chunk in chunks])
        base_logits = torch.from_numpy(base) @ self.base_weight
        return (self.blend[0] * base_logits + residuals @ self.blend[1:3] + self.blend[3]).numpy()


def train_head(
    data: TrainingSet, config: HeadConfig, progress: ProgressCallback | None = None
) -> tuple[ResidualHead, np.ndarray]:
    """Return the trained head, and the out-of-fold outputs on `data` that `fit_blend` combines."""
    generator = torch.Generator().manual_seed(0)
    head = ResidualHead(data, config, generator)
    inputs = head.standardize(torch.from_numpy(data.features))
    labels = torch.from_numpy(data.labels)
    base_logits = torch.from_numpy(data.base) @ head.base_weight
    folds = torch.from_numpy((hash_array(data.keys) % np.uint64(config.fold_count)).astype(np.int64))

    sampling = torch.where(labels, 0.25 / labels.sum(), 0.75 / (~labels).sum())
    loss_weights = torch.from_numpy(data.weights).float() / sampling / labels.sum() / config.batch_size
    batches = torch.multinomial(sampling, config.step_count * config.batch_size, True, generator=generator)
    noise = config.input_noise_std * torch.randn(8 * config.batch_size, inputs.shape[1], generator=generator)
    # The functional optimizer, because constructing `torch.optim.AdamW` imports TorchDynamo, which takes seconds.
    parameters: list[Tensor] = list(head.parameters())
    update_parameters = partial(
        adamw,
        parameters,
        exp_avgs=[torch.zeros_like(parameter) for parameter in parameters],
        exp_avg_sqs=[torch.zeros_like(parameter) for parameter in parameters],
        max_exp_avg_sqs=[],
        state_steps=[torch.zeros(()) for _ in parameters],
        fused=True,
        amsgrad=False,
        beta1=0.9,
        beta2=0.999,
        weight_decay=config.weight_decay,
        eps=1e-8,
        maximize=False,
    )
    with torch.enable_grad():
        for step, rows in enumerate(batches.split(config.batch_size)):
            offset = step * 97 % (len(noise) - len(rows))
            residuals = head(inputs[rows] + noise[offset : offset + len(rows)])
            losses = compute_pu_loss(base_logits[rows, None] + residuals, labels[rows, None], data.labeled_fraction)
            training_mask = folds[rows] != torch.arange(config.fold_count)[:, None]
            gradients = torch.autograd.grad((losses.sum(-1) * training_mask * loss_weights[rows]).sum(), parameters)
            schedule = min((step + 1) / 15, 1.5 * (1 - step / config.step_count), 1)
            with torch.no_grad():
                # The fused kernel requires gradients with the strides of their parameters.
                update_parameters([gradient.contiguous() for gradient in gradients], lr=config.learning_rate * schedule)
            if step % 50 == 0:
                report_progress(progress, step / config.step_count, "Adapting to the network")
    head.requires_grad_(False)

    chunks = zip(inputs.split(4096), folds.split(4096), strict=True)
    residuals = torch.cat([head(chunk)[fold, torch.arange(len(fold))] for chunk, fold in chunks])
    return head, torch.cat([base_logits[:, None], residuals, torch.ones(len(labels), 1)], 1).numpy()


def fit_blend(head: ResidualHead, members: np.ndarray, data: TrainingSet, config: HeadConfig) -> np.ndarray:
    """Set the weights of the head's `members`, and return its out-of-fold logits on `data`."""
    head.blend = _fit_logistic(members, data, prior_strength=config.blend_prior_strength, nonnegative=True)
    return members @ head.blend.numpy()


def _fit_logistic(inputs: np.ndarray, data: TrainingSet, *, prior_strength: float, nonnegative: bool) -> Tensor:
    """Fit logistic regression under the PU loss. The first input has prior weight 1, and the last is constant."""
    values = torch.from_numpy(inputs).double()
    labels = torch.from_numpy(data.labels)
    weights = torch.from_numpy(data.weights).double()
    prior = np.eye(inputs.shape[1])[0]

    def compute_loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        with torch.enable_grad():
            parameters = torch.tensor(point, requires_grad=True)
            loss = compute_pu_loss(values @ parameters, labels, data.labeled_fraction) @ weights
            loss = (loss + prior_strength * (parameters - torch.from_numpy(prior)).square().sum()) / labels.sum()
            return loss.item(), torch.autograd.grad(loss, parameters)[0].numpy()

    bounds = [(0 if nonnegative else None, None)] * (len(prior) - 1) + [(None, None)]
    result = minimize(compute_loss, prior, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 30})
    return torch.from_numpy(result.x).float()
