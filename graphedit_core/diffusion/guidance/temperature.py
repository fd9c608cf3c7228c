"""Temperature guidance under a constraint on the expected number of flips."""

from dataclasses import dataclass, replace

from torch import Tensor

from graphedit_core.diffusion.guidance.count_matching import shift_logits_to_count
from graphedit_core.diffusion.process.distributions import sample_bernoulli
from graphedit_core.diffusion.sampler import DenoiserOutput, GuidanceFn, ReverseStep, to_flip_logits


@dataclass(frozen=True)
class FlipBudget:
    """The state of one sampling run: each graph's number of flips, counted from `initial_edge_mask`."""

    initial_edge_mask: Tensor  # (pair_count,)
    flip_counts: Tensor  # (graph_count,)

    @staticmethod
    def sample(step: ReverseStep, expected_flip_count: float) -> "FlipBudget":
        """Round `expected_flip_count` stochastically for each graph of the run's first `step`."""
        fractional_parts = step.state.degree.new_full((len(step.state.node_mask),), expected_flip_count % 1)
        increments = sample_bernoulli(fractional_parts, step.generator).float()
        return FlipBudget(step.state.edge_mask, expected_flip_count // 1 + increments)

    def count_remaining(self, step: ReverseStep) -> Tensor:
        is_flipped = step.state.edge_mask != self.initial_edge_mask
        return (self.flip_counts - step.state.sum_per_graph(is_flipped.float())).clamp(min=0)


@dataclass
class _TemperatureGuidance:
    temperature: float
    expected_flip_count: float
    budget: FlipBudget | None = None  # sampled at step 0 of each run

    def __call__(self, step: ReverseStep, prediction: DenoiserOutput) -> DenoiserOutput:
        if step.index == 0 or self.budget is None:
            self.budget = FlipBudget.sample(step, self.expected_flip_count)
        state = step.state
        batch_index = state.select_editable(state.pair_batch_index)
        flip_logits = to_flip_logits(state, prediction.edge_logits) / self.temperature
        flip_logits = shift_logits_to_count(flip_logits, batch_index, self.budget.count_remaining(step))
        return replace(prediction, edge_logits=to_flip_logits(state, flip_logits))


def make_temperature_guidance(temperature: float, expected_flip_count: float) -> GuidanceFn:
    """Return guidance that divides the flip logits by `temperature`, and shifts them to `expected_flip_count` flips.

    Without the shift, the predicted error probabilities fall at each step, and samples flip too few pairs.
    """
    return _TemperatureGuidance(temperature, expected_flip_count)
