"""A synthetic social network of a fictional town, for demonstrations.

It is an affiliation model: households, work teams, clubs and streets are dense groups, which gives triangles. A group
draws mostly on one district and on similar people, which gives communities and homophily. Triadic closure then adds
friendships. Finally, some districts are blanked or replaced, some edges are deleted, and some false edges are inserted.
"""

from itertools import combinations

import numpy as np
import pandas as pd

from graphedit_core.datasets.population import DISTRICTS, sample_population
from graphedit_core.network.adjacency import build_simple_adjacency
from graphedit_core.network.constraints import get_removable_mask
from graphedit_core.network.network import Network

_DELETION_RATE = 0.08
_INSERTION_RATE = 0.05

Relations = dict[tuple[int, int], str]  # the relation of each edge, whose lower node index is first


def generate_social_network(person_count: int = 480, seed: int = 0) -> Network:
    """Return an undirected network with demographic node columns and the edge column `relation`."""
    rng = np.random.default_rng(seed)
    people = sample_population(person_count, rng)
    sociability = rng.lognormal(0, 0.45, person_count)
    relations = _sample_affiliation_edges(people, sociability, rng)
    _add_friendships(relations, sociability, rng)
    people["district"] = _corrupt_districts(people["district"], rng)
    _corrupt_edges(relations, person_count, rng)

    names = people["name"].array
    pairs = np.array(sorted(relations))
    edges = pd.DataFrame({"source": names[pairs[:, 0]], "target": names[pairs[:, 1]]})
    edges["relation"] = [relations[source, target] for source, target in pairs.tolist()]
    return Network(people.drop(columns="household").set_index("name"), edges)


def _sample_affiliation_edges(people: pd.DataFrame, sociability: np.ndarray, rng: np.random.Generator) -> Relations:
    """Link members i and j of a group with probability 1 - (1 - density) ** (sociability[i] * sociability[j])."""
    relations: Relations = {}

    def link_members(members: np.ndarray, density: float, relation: str) -> None:
        for source, target in combinations(sorted(members.tolist()), 2):
            if rng.random() < 1 - (1 - density) ** (sociability[source] * sociability[target]):
                relations.setdefault((source, target), relation)

    def link_groups(
        strata: list[pd.Series], sort_key: pd.Series, group_size: int, density: float, relation: str
    ) -> None:
        """Within each stratum, people who are adjacent in `sort_key` form groups of about `group_size`."""
        for _, stratum in sort_key.sort_values(kind="stable").groupby(strata):
            group_count = max(round(len(stratum) / group_size), 1)
            for members in np.array_split(stratum.index.to_numpy(), group_count):
                link_members(members, density, relation)

    def resample_districts(keep_probability: float) -> pd.Series:
        districts = people["district"]
        keep_mask = rng.random(len(people)) < keep_probability
        return districts.where(keep_mask, rng.permutation(districts.to_numpy(copy=True)))  # a view may be read-only

    for _, household in people.groupby("household"):
        link_members(household.index.to_numpy(), density=1, relation="family")
    work_strata = [resample_districts(0.9), people["occupation"]]
    noisy_incomes = people["income"] * rng.lognormal(0, 0.2, len(people))
    link_groups(work_strata, noisy_incomes, group_size=7, density=0.7, relation="work")
    club_strata = [resample_districts(0.93), people["hobby"]]
    noisy_ages = people["age"] + rng.normal(0, 6, len(people))
    link_groups(club_strata, noisy_ages, group_size=8, density=0.6, relation="club")
    link_groups([people["district"]], people["household"], group_size=7, density=0.3, relation="neighbours")
    return relations


def _add_friendships(relations: Relations, sociability: np.ndarray, rng: np.random.Generator) -> None:
    """Add edges between people with many common neighbors, and link each isolated node to the preceding node."""
    node_count = len(sociability)
    adjacency = build_simple_adjacency(np.array(list(relations)), node_count).toarray()
    scores = (adjacency @ adjacency) ** 4 * (1 - adjacency) * np.outer(sociability, sociability)
    scores = np.triu(scores, 1).ravel()
    keys = rng.choice(len(scores), len(relations) // 6, replace=False, p=scores / scores.sum())
    pairs = [divmod(key, node_count) for key in keys.tolist()]
    isolated_nodes = np.flatnonzero(~adjacency.any(axis=0)).tolist()
    pairs.extend((max(node - 1, 0), max(node, 1)) for node in isolated_nodes)
    for pair in pairs:
        relations.setdefault(pair, "friends")


def _corrupt_districts(districts: pd.Series, rng: np.random.Generator) -> pd.Series:
    """Return a copy in which 1 value in 40 is missing, and 1 in 80 is a different district."""
    split_indices = np.cumsum([len(districts) // 40, len(districts) // 80])
    missing_rows, wrong_rows, _ = np.split(rng.permutation(len(districts)), split_indices)
    corrupted = districts.copy()
    corrupted.iloc[wrong_rows] = [
        str(rng.choice(sorted(DISTRICTS.keys() - {district}))) for district in districts.iloc[wrong_rows]
    ]
    corrupted.iloc[missing_rows] = None
    return corrupted


def _corrupt_edges(relations: Relations, node_count: int, rng: np.random.Generator) -> None:
    """Delete some edges without splitting a component, and insert random pairs with the relation of a random edge."""
    true_pairs = set(relations)
    true_relations = list(relations.values())
    edges = rng.permutation(sorted(relations))
    removable_edges = edges[get_removable_mask(build_simple_adjacency(edges, node_count), edges)]
    for source, target in removable_edges[: round(_DELETION_RATE * len(edges))].tolist():
        del relations[source, target]
    random_pairs = np.sort(rng.integers(node_count, size=(round(_INSERTION_RATE * len(edges)), 2)))
    for source, target in random_pairs.tolist():
        if source != target and (source, target) not in true_pairs:
            relations[source, target] = true_relations[rng.integers(len(true_relations))]
