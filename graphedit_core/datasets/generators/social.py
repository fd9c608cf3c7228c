"""Networks that aggregate events among people: collaborations, messages and meetings."""

from itertools import combinations

import numpy as np
from numpy.random import Generator

from graphedit_core.datasets.distributions import create_scalar_rng, sample_log_uniform


def generate_collaboration_graph(rng: Generator, node_count: int) -> np.ndarray:
    """Overlapping teams, as cliques (co-authors, casts) or as a bipartite graph of teams and members."""
    scalar_rng = create_scalar_rng(rng)
    mean_extra_members = sample_log_uniform(rng, 0.6, 7)
    newcomer_probability = rng.uniform(0.1, 0.6)
    repeat_probability = rng.uniform(0.3, 1)
    isolation_probability = rng.choice([0, 0.05, 0.3])
    edge_probability = rng.choice([1, 1, 1, 0.85, 0.6])
    bipartite = rng.random() < 0.25
    teams = [[0, 1]]
    edges = [(0, 1)]
    next_node = 2
    while next_node < node_count:
        parent_team = scalar_rng.choice(teams)
        is_isolated = scalar_rng.random() < isolation_probability
        if is_isolated:
            members = {next_node}
            next_node += 1
        else:
            members = {scalar_rng.choice(parent_team)}
        for _ in range(min(30, 1 + int(scalar_rng.expovariate(1 / mean_extra_members)))):
            if is_isolated or scalar_rng.random() < newcomer_probability:
                members.add(next_node)
                next_node += 1
            elif scalar_rng.random() < repeat_probability:
                members.add(scalar_rng.choice(parent_team))
            else:
                members.add(scalar_rng.choice(scalar_rng.choice(teams)))
        team = sorted(members)
        teams.append(team)
        if bipartite:
            edges.extend((next_node, member) for member in team)
            next_node += 1
        else:
            edges.extend(pair for pair in combinations(team, 2) if scalar_rng.random() < edge_probability)
    return np.array(edges)


def generate_communication_graph(rng: Generator, node_count: int) -> np.ndarray:
    """Events among people of heavy-tailed activity in nested groups: e-mail, chat and face-to-face contacts.

    An event is a star from its initiator (a message) or a clique (a meeting).
    """
    scalar_rng = create_scalar_rng(rng)
    activity = rng.lognormal(0, rng.uniform(0.3, 1.6), node_count)
    group_count = max(2, int(node_count / sample_log_uniform(rng, 5, 60)))
    groups = np.sort(rng.choice(group_count, node_count, p=rng.dirichlet(np.full(group_count, 2.0))))
    divisions = groups // rng.integers(2, 8)
    event_count = int(node_count * sample_log_uniform(rng, 1.2, min(14, 20_000 / node_count)))
    initiators = rng.choice(node_count, event_count, p=activity / activity.sum())
    recipient_counts = rng.geometric(rng.uniform(0.35, 1), event_count)
    senders = np.repeat(initiators, recipient_counts)

    # Groups are contiguous index ranges, so a draw within a group is a draw from a range of the cumulative weights.
    cumulative_weights = np.append(0, (activity ** rng.uniform(0.4, 1)).cumsum())
    scopes = rng.choice(3, len(senders), p=rng.dirichlet([4, 2, 2]))
    recipients = np.zeros(len(senders), int)
    for scope, partition in enumerate([groups, divisions, np.zeros(node_count, int)]):
        sender_parts = partition[senders[scopes == scope]]
        low = cumulative_weights[np.searchsorted(partition, sender_parts, "left")]
        high = cumulative_weights[np.searchsorted(partition, sender_parts, "right")]
        recipients[scopes == scope] = np.searchsorted(cumulative_weights, rng.uniform(low, high), "right") - 1

    closure_probability = rng.uniform(0, 0.6)
    meeting_probability = rng.choice([0, 0, 0.2, 1])
    contacts: list[list[int]] = [[] for _ in range(node_count)]
    recipient_iterator = iter(recipients.clip(max=node_count - 1).tolist())
    edges: list[tuple[int, int]] = []
    for initiator, recipient_count in zip(initiators.tolist(), recipient_counts.tolist(), strict=True):
        participants = [initiator]
        for _ in range(recipient_count):
            recipient = next(recipient_iterator)
            if contacts[initiator] and scalar_rng.random() < closure_probability:
                recipient = scalar_rng.choice(contacts[scalar_rng.choice(contacts[initiator])])
            participants.append(recipient)
            contacts[initiator].append(recipient)
            contacts[recipient].append(initiator)
            edges.append((initiator, recipient))
        if scalar_rng.random() < meeting_probability:
            edges.extend(combinations(participants[1:], 2))
    return np.array(edges)
