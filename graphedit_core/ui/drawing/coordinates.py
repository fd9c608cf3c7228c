"""Layouts from the coordinate columns of the node table."""

import numpy as np
import pandas as pd

from graphedit_core.network.adjacency import get_induced_subgraph
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.network import Network
from graphedit_core.network.roles.cells import read_node_columns
from graphedit_core.network.roles.coordinates import encode_coordinates, group_coordinates
from graphedit_core.ui.drawing.layout import scale_to_unit_square

_MIN_KNOWN_FRACTION = 0.5  # of the drawn nodes; with fewer coordinates, a layout is computed from the edges
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_SPIRAL_RADIUS = 0.2  # divided by the square root of the node count: the spacing of nodes with equal coordinates
_POINTS_KEY = CacheKey[tuple[np.ndarray, bool] | None]("coordinate points")


def has_coordinates(network: Network) -> bool:
    return "coordinate" in network.roles.nodes.values()


def compute_coordinate_layout(network: Network, node_indices: np.ndarray) -> np.ndarray | None:
    """Return positions within the unit square, with y pointing down, or None if too few nodes have coordinates.

    A node without coordinates is at the mean of its neighbors that have them, or else below all other nodes.
    """
    coordinates = network.get_cached(_POINTS_KEY, lambda: _read_points(network))
    if coordinates is None:
        return None
    all_points, is_spherical = coordinates
    points = all_points[node_indices]
    is_known = np.isfinite(points).all(axis=1)
    if is_known.mean() < _MIN_KNOWN_FRACTION or not np.ptp(points[is_known], axis=0).any():
        return None
    planar_points = _project_sphere(points[is_known]) if is_spherical else _drop_narrowest_axis(points[is_known])
    positions = np.zeros((len(points), 2))
    positions[is_known] = scale_to_unit_square(planar_points * [1, -1])
    if not is_known.all():
        adjacency = get_induced_subgraph(network.adjacency, node_indices)[~is_known][:, is_known]
        neighbor_counts = adjacency.sum(axis=1)[:, None]
        neighbor_means = adjacency @ positions[is_known] / neighbor_counts.clip(1)
        bottom_row = np.full_like(neighbor_means, positions[is_known, 1].max() + 0.05)
        bottom_row[:, 0] = np.linspace(positions[is_known, 0].min(), positions[is_known, 0].max(), len(bottom_row))
        positions[~is_known] = np.where(neighbor_counts > 0, neighbor_means, bottom_row)
    return scale_to_unit_square(_separate_duplicates(positions))


def _read_points(network: Network) -> tuple[np.ndarray, bool] | None:
    """Return the points of the first group of coordinate columns, and whether they are on the unit sphere."""
    if not has_coordinates(network):
        return None
    columns = read_node_columns(network)
    group = group_coordinates([columns[name] for name, kind in network.roles.nodes.items() if kind == "coordinate"])[0]
    points = encode_coordinates(group)
    if group.is_geographic and points.shape[1] == 2:  # projected coordinates, with the northing first
        return points[:, ::-1], False
    return points, group.is_geographic


def _project_sphere(points: np.ndarray) -> np.ndarray:
    """Equirectangular projection, to scale at the middle latitude, and cut at the widest gap between longitudes."""
    latitudes = np.arcsin(points[:, 2].clip(-1, 1))
    longitudes = np.arctan2(points[:, 1], points[:, 0])
    sorted_longitudes = np.sort(longitudes)
    gaps = np.diff(sorted_longitudes, prepend=sorted_longitudes[-1] - 2 * np.pi)
    if gaps.max() > np.pi / 3:  # a map of the whole world is cut at the antimeridian
        longitudes = (longitudes - sorted_longitudes[gaps.argmax()]) % (2 * np.pi)
    middle_latitude = (latitudes.min() + latitudes.max()) / 2
    return np.column_stack([longitudes * np.cos(middle_latitude), latitudes])


def _drop_narrowest_axis(points: np.ndarray) -> np.ndarray:
    return points if points.shape[1] == 2 else np.delete(points, np.ptp(points, axis=0).argmin(), axis=1)


def _separate_duplicates(positions: np.ndarray) -> np.ndarray:
    """Move all but the first of the nodes at one position onto a spiral around it."""
    ranks = pd.DataFrame(positions).groupby([0, 1]).cumcount().to_numpy()
    radii = _SPIRAL_RADIUS * np.sqrt(ranks / len(positions))
    angles = _GOLDEN_ANGLE * ranks
    return positions + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
