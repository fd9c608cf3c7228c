"""Deterministic graph layouts. Each returns positions of shape (node_count, 2) within the unit square."""

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components, shortest_path

from graphedit_core.network.adjacency import get_degrees

MAX_STRESS_NODE_COUNT = 500  # `compute_stress_layout` is quadratic in the node count


def compute_layout(adjacency: csr_array) -> np.ndarray:
    if adjacency.shape[0] <= MAX_STRESS_NODE_COUNT:
        return compute_stress_layout(adjacency)
    return compute_force_layout(adjacency)


def compute_stress_layout(adjacency: csr_array, *, step_count: int = 50) -> np.ndarray:
    """Stress majorization, followed by overlap removal.

    All nodes of an egonet are within a few hops of each other, so hop counts alone would give a uniform disc. An
    edge's target length decreases with the Jaccard similarity of its endpoints, which separates the communities.
    """
    node_count = adjacency.shape[0]
    if node_count < 3:
        return np.array([[0.2, 0.5], [0.8, 0.5]])[:node_count]
    closed_adjacency = adjacency.toarray() + np.eye(node_count, dtype=np.float32)
    common_neighbors = closed_adjacency @ closed_adjacency
    degree = closed_adjacency.sum(1)
    jaccard = common_neighbors / (degree[:, None] + degree - common_neighbors)
    distance = shortest_path(csr_array(adjacency.multiply(1.25 - jaccard)), directed=True).astype(np.float32)
    reachable = np.isfinite(distance)
    distance[~reachable] = 0.7 * distance[reachable].max() + 1
    weight = 1 / (distance**2 + np.eye(node_count, dtype=np.float32))
    np.fill_diagonal(weight, 0)

    # The principal axis is vertical, because each of two adjacent panes is taller than it is wide.
    points = _compute_pivot_mds(distance[:, :: max(node_count // 40, 1)])[:, ::-1]
    points *= distance.mean() / _compute_pairwise_distances(points).mean()
    for _ in range(step_count):
        repulsion = weight * distance / _compute_pairwise_distances(points)
        points = (weight - repulsion) @ points + repulsion.sum(1, keepdims=True) * points
        points = points / weight.sum(1, keepdims=True)

    points = scale_to_unit_square(points)
    min_distance = np.float32(min(0.72 / np.sqrt(node_count), 0.13))
    for _ in range(step_count):
        repulsion = (min_distance / _compute_pairwise_distances(points) - 1).clip(0) / 2.5
        np.fill_diagonal(repulsion, 0)
        points += repulsion.sum(1, keepdims=True) * points - repulsion @ points
    return scale_to_unit_square(points)


def compute_force_layout(adjacency: csr_array, *, step_count: int = 120, grid_size: int = 96) -> np.ndarray:
    """Force-directed layout with particle-mesh repulsion, so that a step is linear in the edge count.

    Positions are complex numbers, x + iy, until the result is returned.
    """
    from scipy import fft

    node_count = adjacency.shape[0]
    if node_count < 3:
        return compute_stress_layout(adjacency)
    degree = get_degrees(adjacency)
    component_ids = connected_components(adjacency, directed=False)[1]
    in_largest = component_ids == np.bincount(component_ids).argmax()
    rng = np.random.default_rng(0)
    pivots = rng.choice(np.flatnonzero(in_largest), min(in_largest.sum(), 12), replace=False)
    initial = _compute_pivot_mds(shortest_path(adjacency, unweighted=True, indices=pivots).T[in_largest]) @ [1, 1j]
    # The other components start on a circle around the largest.
    positions = 2 * np.exp(2j * np.pi * rng.random(component_ids.max() + 1))[component_ids]
    positions[in_largest] = initial / (initial.std() + 1e-9)
    mass = (degree + 1).astype(np.float32)
    radius = np.sqrt(mass.sum())
    positions = (radius * (positions + rng.normal(0, 0.05, (node_count, 2)) @ [1, 1j])).astype(np.complex64)

    offset = fft.fftfreq(2 * grid_size, 1 / (2 * grid_size))
    offset = offset[:, None] + 1j * offset
    kernel = fft.fft2((offset / (abs(offset) ** 2 + 0.3)).astype(np.complex64))
    gravity = np.where(in_largest, 0.03, 0.25)
    springs = (adjacency.multiply(1 / mass[:, None]) - diags_array(gravity + degree / mass)).astype(np.float32).tocsr()
    for max_step in radius * np.geomspace(0.4, 0.01, step_count, dtype=np.float32):
        repulsion = _compute_repulsion(positions, mass, kernel)
        step = 0.7 * (repulsion + springs @ positions.real + 1j * (springs @ positions.imag))
        positions += step * np.minimum(1, max_step / (abs(step) + 1e-9))

    # Radial compression: long paths would otherwise take most of the area.
    positions -= np.median(positions.real) + 1j * np.median(positions.imag)
    positions *= (1 + abs(positions) / np.quantile(abs(positions), 0.8)) ** -0.6
    return scale_to_unit_square(np.column_stack([positions.real, positions.imag]))


def _compute_repulsion(positions: np.ndarray, mass: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """Interpolate `mass` bilinearly onto a grid, convolve it with `kernel`, and read the field at `positions`."""
    from scipy import fft

    padded_size = len(kernel)
    coordinates = np.stack([positions.real, positions.imag])
    coordinates -= coordinates.min(1, keepdims=True)
    spacing = coordinates.max() / (padded_size // 2 - 1.01)
    coordinates /= spacing
    cell = np.floor(coordinates)
    dx, dy = coordinates - cell
    corner_offsets = np.array([[0], [1], [padded_size], [padded_size + 1]])
    corners = (cell[0] * padded_size + cell[1]).astype(int) + corner_offsets
    weights = np.stack([(1 - dx) * (1 - dy), (1 - dx) * dy, dx * (1 - dy), dx * dy])
    grid = np.bincount(corners.ravel(), (weights * mass).ravel(), kernel.size).astype(np.float32)
    field = fft.ifft2(fft.fft2(grid.reshape(kernel.shape)) * kernel).ravel() / spacing
    return (field.take(corners) * weights).sum(0)


def _compute_pivot_mds(distances: np.ndarray) -> np.ndarray:
    """Embed (node_count, pivot_count) distances, with jitter to separate nodes that have the same neighbors."""
    squared = distances.astype(float) ** 2
    centered = squared - squared.mean(0) - squared.mean(1, keepdims=True) + squared.mean()
    points = np.zeros((len(centered), 2))
    axes = np.linalg.eigh(centered.T @ centered)[1][:, :-3:-1]
    points[:, : axes.shape[1]] = centered @ axes
    jitter = np.random.default_rng(0).normal(0, 0.02 * points.std() + 1e-6, points.shape)
    return (points + jitter).astype(np.float32)


def _compute_pairwise_distances(points: np.ndarray) -> np.ndarray:
    dx = points[:, 0, None] - points[:, 0]
    dy = points[:, 1, None] - points[:, 1]
    return np.sqrt(dx**2 + dy**2 + np.float32(1e-8))


def scale_to_unit_square(points: np.ndarray) -> np.ndarray:
    centered = points - (points.min(0) + points.max(0)) / 2
    return centered / (np.ptp(points, axis=0).max() or 1) + 0.5
