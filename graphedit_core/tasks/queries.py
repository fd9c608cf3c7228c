"""An analyst's own questions: the probability of given pairs, the reasons for it, and the top partners of a node."""

from collections.abc import Hashable, Iterable
from functools import partial

import numpy as np
import pandas as pd
import torch
from scipy.special import expit

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.diffusion.process.corruption import TWO_HOP_FRACTIONS
from graphedit_core.errors import InputError
from graphedit_core.evidence.features.registry import STRUCTURE
from graphedit_core.inference.error_rates import RateOption, check_rate_option
from graphedit_core.inference.explanation import attribute_flip_logits, sample_partner_links, sample_reference_links
from graphedit_core.inference.queries import (
    assign_source_scorers,
    compute_flip_logits,
    prepare_query_scorer,
    recommend_partners,
)
from graphedit_core.network.arcs import count_stored_arcs
from graphedit_core.network.coercion import NetworkLike, coerce_network
from graphedit_core.network.constraints import Constraints
from graphedit_core.network.network import Network
from graphedit_core.progress import ProgressCallback, report_progress, scale_progress
from graphedit_core.runtime.devices import DeviceLike, run_with_oom_fallback
from graphedit_core.subgraphs.network_context import get_context_graph
from graphedit_core.tasks.pair_facts import collect_facts, describe_reasons
from graphedit_core.tasks.pair_tables import PairsLike, read_pairs
from graphedit_core.validation import check_choice, check_count

MAX_TOP_K = 100
MAX_EXPLAINED_PAIRS = 20_000


def score_pairs(
    network: NetworkLike,
    pairs: PairsLike,
    *,
    rate: RateOption = "auto",
    noise: str = "random",
    model: Model | None = None,
    device: DeviceLike = None,
    progress: ProgressCallback | None = None,
) -> pd.DataFrame:
    """Compute the probability that the true network has each given edge, whether it is observed or not.

    An absent pair gets its probability from `expand`, and an observed one the complement of that from `denoise`.

    Args:
        network: A `Network`, a NetworkX graph or an edge table.
        pairs: A table with `source` and `target` columns, or pairs of node ids. In a directed network they are arcs.
        rate: The rate of missing edges and that of false edges, or "auto" to estimate each.
        noise: The pairs that false edges join, as for `denoise`.
        model: By default, the pretrained denoiser.
        device: A torch device. By default, CUDA if available, else the CPU.
        progress: Called with an `Update` as the task advances.

    Returns:
        `source`, `target`, `observed` and `probability`, in the order of `pairs`.

    Raises:
        InputError: If an id is unknown, a pair is a self-loop, or an option is invalid.

    Example:
        >>> import networkx as nx
        >>> score_pairs(nx.karate_club_graph(), [(0, 1), (0, 33)], rate=0.1)["observed"].tolist()
        [True, False]
    """
    return answer_pairs(network, pairs, rate, noise, model, device, progress, explain=False)


def explain_pairs(
    network: NetworkLike,
    pairs: PairsLike,
    *,
    rate: RateOption = "auto",
    noise: str = "random",
    model: Model | None = None,
    device: DeviceLike = None,
    progress: ProgressCallback | None = None,
) -> pd.DataFrame:
    """Split the logit that `score_pairs` gives each pair among the kinds of evidence.

    Args:
        network: A `Network`, a NetworkX graph or an edge table.
        pairs: Up to 20,000 pairs, as for `score_pairs`.
        rate: As for `score_pairs`.
        noise: As for `score_pairs`.
        model: By default, the pretrained denoiser.
        device: A torch device. By default, CUDA if available, else the CPU.
        progress: Called with an `Update` as the task advances.

    Returns:
        The columns of `score_pairs`; `logit`, which is the sum of `baseline` (the mean logit of random pairs in the
        same observed state) and one column for each kind of evidence, named as in `Edit.evidence`, and `attack` if one
        is detected; `reason`, the kind with the largest absolute contribution; `explanation`, that reason in words; and
        the facts `shared neighbors`, `shared neighbor names` (up to 3), `has reverse arc`, `distance in NAME` (with
        ` (km)` for latitude and longitude), `similarity of NAME` and `shared words of NAME` (up to 5), as far as
        they apply.

    Raises:
        InputError: If an id is unknown, a pair is a self-loop, or an option is invalid.

    Example:
        >>> import networkx as nx
        >>> row = explain_pairs(nx.karate_club_graph(), [(2, 33)], rate=0.1).iloc[0]
        >>> row["reason"], int(row["shared neighbors"])
        ('structure', 6)
    """
    return answer_pairs(network, pairs, rate, noise, model, device, progress, explain=True)


def recommend_edges(
    network: NetworkLike,
    nodes: Iterable[Hashable] | None = None,
    *,
    top_k: int = 5,
    rate: RateOption = "auto",
    constraints: Constraints | None = None,
    model: Model | None = None,
    device: DeviceLike = None,
    progress: ProgressCallback | None = None,
) -> pd.DataFrame:
    """Recommend new edges for each node. A node without edges gets them from its attributes (cold start).

    Args:
        network: A `Network`, a NetworkX graph or an edge table.
        nodes: Node ids. By default, every node.
        top_k: Rows for each node, up to 100. A node gets fewer only if fewer partners are possible.
        rate: The fraction of the true edges that are missing, or "auto" to bound it from the network.
        constraints: Limits on the pairs.
        model: By default, the pretrained denoiser.
        device: A torch device. By default, CUDA if available, else the CPU.
        progress: Called with an `Update` as the task advances.

    Returns:
        `source`, `target` and `probability`: the rows of each node in turn, by decreasing probability.

    Raises:
        InputError: If an id is unknown or an option is invalid.

    Example:
        >>> import networkx as nx
        >>> recommend_edges(nx.karate_club_graph(), [5, 9], top_k=2, rate=0.1)["source"].tolist()
        [5, 5, 9, 9]
    """
    check_count("top_k", top_k, 1, MAX_TOP_K)
    check_rate_option("rate", rate)
    if isinstance(nodes, str) or not (nodes is None or isinstance(nodes, Iterable)):
        raise InputError(f"nodes must be a list of node ids, such as [{nodes!r}].")
    original = coerce_network(network)
    sorted_network = original.sort_by_id()
    sources = pd.unique(sorted_network.get_node_indices(original.ids if nodes is None else nodes))
    if not len(sources):
        raise InputError("nodes is empty.")
    get_context_graph(sorted_network)

    def compute_recommendations(torch_device: torch.device) -> pd.DataFrame:
        setup_progress = scale_progress(progress, 0, 0.4)
        chosen_model = model or Model.load_pretrained()
        scorer = prepare_query_scorer(sorted_network, chosen_model, rate, torch_device, setup_progress, present=False)
        scores = recommend_partners(
            scorer, sources, top_k, constraints or Constraints(), scale_progress(progress, 0.4, 1)
        )
        source_ids, target_ids = (sorted_network.ids[indices] for indices in scores.pairs.T)
        return pd.DataFrame({"source": source_ids, "target": target_ids, "probability": expit(scores.logits)})

    table = run_with_oom_fallback(device, compute_recommendations)[0]
    report_progress(progress, 1, "Done")
    return table


def answer_pairs(
    network: NetworkLike,
    pairs: PairsLike,
    rate: RateOption,
    noise: str,
    model: Model | None,
    device: DeviceLike,
    progress: ProgressCallback | None,
    *,
    explain: bool,
    cold_start: bool = False,
    allows_shift: bool = False,
) -> pd.DataFrame:
    """With `cold_start`, every source has no edges, and is scored as `recommend_edges` scores it.

    With `allows_shift`, `logit`, `baseline` and `probability` are not calibrated. The contributions are unchanged.
    """
    check_rate_option("rate", rate)
    check_choice("noise", noise, TWO_HOP_FRACTIONS)
    sorted_network = coerce_network(network).sort_by_id()
    table, links = read_pairs(sorted_network, pairs)
    if explain and len(links) > MAX_EXPLAINED_PAIRS:
        raise InputError(
            f"pairs has {len(links):,} rows, and at most {MAX_EXPLAINED_PAIRS:,} can be explained at once."
        )
    get_context_graph(sorted_network)
    observed = count_stored_arcs(sorted_network, links) > 0
    compute = partial(
        _compute_logits, sorted_network, links, observed, rate, noise, model or Model.load_pretrained(), progress
    )
    compute = partial(compute, explain=explain, cold_start=cold_start, allows_shift=allows_shift)
    logits = run_with_oom_fallback(device, compute)[0]
    table = table.assign(observed=observed, probability=expit(logits["logit"]))
    if explain:
        contributions = logits.drop(columns=["logit", "baseline"])
        reasons = contributions.columns[contributions.abs().to_numpy().argmax(1)]
        table = pd.concat([table, logits.assign(reason=reasons), collect_facts(sorted_network, links)], axis=1)
        explanations = pd.array(describe_reasons(sorted_network, links, table), dtype="str")
        table.insert(table.columns.get_loc("reason") + 1, "explanation", explanations)
    report_progress(progress, 1, "Done")
    return table


def _compute_logits(
    network: Network,
    links: np.ndarray,
    observed: np.ndarray,
    rate: RateOption,
    noise: str,
    model: Model,
    progress: ProgressCallback | None,
    device: torch.device,
    *,
    explain: bool,
    cold_start: bool,
    allows_shift: bool,
) -> pd.DataFrame:
    """Return the logit of a true edge for each link and, with `explain`, its terms."""
    terms = pd.DataFrame(0.0, index=pd.RangeIndex(len(links)), columns=["logit", "baseline", STRUCTURE])
    for start, present in ((0.0, False), (0.5, True)):
        rows = np.flatnonzero(observed == present)
        if not len(rows):
            continue
        scorer = prepare_query_scorer(
            network, model, rate, device, scale_progress(progress, start, start + 0.3), present=present, noise=noise
        )
        assignments = [(scorer, np.arange(len(rows)))]
        if cold_start:
            assignments = assign_source_scorers(
                scorer, links[rows, 0], scale_progress(progress, start + 0.3, start + 0.3)
            )
        for source_scorer, assigned in assignments:
            part = rows[assigned]
            references = np.zeros((0, 2), int)
            if cold_start:
                references = sample_partner_links(source_scorer, links[part, 0])
            elif explain:
                references = sample_reference_links(source_scorer, present=present)
                references = references if len(references) else links[part]
            scoring_progress = scale_progress(progress, start + 0.3, start + 0.5)
            sign = -1 if present else 1
            scored = np.vstack([links[part], references])
            logits = sign * compute_flip_logits(source_scorer, scored, scoring_progress, allows_shift=allows_shift)
            terms.loc[part, "logit"] = logits[: len(part)]
            if explain:
                terms.loc[part, "baseline"] = logits[len(part) :].mean()
                for name, contribution in attribute_flip_logits(source_scorer, links[part], references).items():
                    terms.loc[part, name] = sign * contribution
    terms = terms.fillna(0.0)
    terms[STRUCTURE] = terms["logit"] - terms.drop(columns="logit").sum(axis=1)
    return terms
