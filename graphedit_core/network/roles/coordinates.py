"""Grouping of node columns into coordinates, and conversion of each group to Euclidean points."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from graphedit_core.errors import InputError
from graphedit_core.network.roles.cells import Column
from graphedit_core.network.roles.names import MEASUREMENT_TOKENS, build_vocabulary, has_token, tokenize_name

_AXIS_TOKENS = {
    "latitude": build_vocabulary("lat latitude latitud breitengrad широта 纬度 緯度"),
    "longitude": build_vocabulary("lon lng long longitude longitud längengrad долгота 经度 経度"),
    "x": build_vocabulary("x easting eastings east xcoord xcor xpos coordx posx"),
    "y": build_vocabulary("y northing northings north ycoord ycor ypos coordy posy"),
    "z": build_vocabulary("z zcoord zcor zpos coordz posz"),
}
_POSITION_TOKENS = build_vocabulary(
    "pos position coord coords coordinate coordinates loc location point xy xyz geometry geom centroid gps geo"
    " latlon latlng latlong lonlat lnglat lat"
)
_GEOGRAPHIC_SUFFIX = re.compile(r"(.+?)(latitude|longitude|lat|lon|lng|long)")
_MAX_LATITUDE = 90
_MAX_LONGITUDE = 360
_MAX_CLASS_COUNT = 10


@dataclass(frozen=True, kw_only=True)
class CoordinateGroup:
    columns: tuple[Column, ...]  # one for each axis, or one column of vectors
    is_geographic: bool  # the axes are latitude and longitude, in this order

    @property
    def label(self) -> str:
        return ", ".join(column.name for column in self.columns)


def find_coordinate_groups(columns: Iterable[Column]) -> list[CoordinateGroup]:
    """Return the groups among `columns` whose names identify them as coordinates."""
    groups = []
    axes_by_prefix: dict[tuple[str, ...], dict[str, Column]] = defaultdict(dict)
    for column in columns:
        if column.numbers is not None:
            if (parsed := _parse_axis_name(column.name)) is not None:
                axes_by_prefix[parsed[0]].setdefault(parsed[1], column)
        elif has_token(column.name, _POSITION_TOKENS) and _holds_points(column):
            groups.append(_build_vector_group(column))
    for axes in axes_by_prefix.values():
        if "latitude" in axes and "longitude" in axes:
            groups.append(CoordinateGroup(columns=(axes["latitude"], axes["longitude"]), is_geographic=True))
        if "x" in axes and "y" in axes and not _is_feature_and_class(axes["x"], axes["y"]):
            members = tuple(axes[axis] for axis in "xyz" if axis in axes)
            groups.append(CoordinateGroup(columns=members, is_geographic=False))
        indices = sorted(axis for axis in axes if axis.isdecimal())
        if len(indices) in (2, 3) and set(indices) <= set("0123"):
            groups.append(CoordinateGroup(columns=tuple(axes[index] for index in indices), is_geographic=False))
    return groups


def group_coordinates(columns: list[Column]) -> list[CoordinateGroup]:
    """Return groups that cover all `columns`: those found by name, and one of the remaining columns."""
    groups = find_coordinate_groups(columns)
    grouped = {column.name for group in groups for column in group.columns}
    remaining = []
    for column in columns:
        if column.name in grouped:
            continue
        if column.numbers is not None:
            remaining.append(column)
        elif _holds_points(column):
            groups.append(_build_vector_group(column))
        else:
            raise InputError(f"The node column {column.name!r} cannot be a coordinate: its values are not numbers.")
    if len(remaining) in (2, 3):
        groups.append(CoordinateGroup(columns=tuple(remaining), is_geographic=False))
    elif remaining:
        listed = ", ".join(repr(column.name) for column in remaining[:5])
        raise InputError(f"Coordinates need 2 or 3 node columns, not {len(remaining)}: {listed}.")
    return groups


def encode_coordinates(group: CoordinateGroup) -> np.ndarray:
    """Return (nodes, 2 or 3) points, on the unit sphere for degrees of latitude and longitude; NaN rows where blank."""
    axes = [column.vectors if column.numbers is None else column.numbers for column in group.columns]
    points = np.column_stack([values for values in axes if values is not None])
    points[np.isnan(points).any(axis=1)] = np.nan
    if not group.is_geographic:
        return points
    is_out_of_range = (np.abs(points) > (_MAX_LATITUDE, _MAX_LONGITUDE)).any(axis=1)
    if is_out_of_range.sum() > np.count_nonzero(~np.isnan(points[:, 0])) / 10:
        return points  # projected or scaled coordinates under geographic names
    points[is_out_of_range | ~points.any(axis=1)] = np.nan  # placeholders such as -999, or a geocoder's (0, 0)
    latitude, longitude = np.radians(points).T
    return np.column_stack(
        [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
    )


def _parse_axis_name(name: str) -> tuple[tuple[str, ...], str] | None:
    """Return the other tokens of `name` and its axis, which is a key of `_AXIS_TOKENS` or an index; or None."""
    tokens = tokenize_name(name)
    if len(tokens) == 1 and not any(tokens[0] in vocabulary for vocabulary in _AXIS_TOKENS.values()):
        match = _GEOGRAPHIC_SUFFIX.fullmatch(tokens[0])
        tokens = list(match.groups()) if match else tokens
    for axis, vocabulary in _AXIS_TOKENS.items():
        others = tuple(token for token in tokens if token not in vocabulary)
        if len(others) == len(tokens):
            continue
        # "x_0" is a feature, and "age_x" has the suffix of a pandas merge.
        if axis in "xyz" and any(token.isdecimal() or token in MEASUREMENT_TOKENS for token in others):
            return None
        return others, axis
    if len(tokens) >= 2 and tokens[-1].isdecimal() and tokens[-2] in _POSITION_TOKENS:
        return tuple(tokens[:-1]), tokens[-1]
    return None


def _is_feature_and_class(x: Column, y: Column) -> bool:
    """Return whether `x` is continuous and `y` has a few integers, as PyG's node features and labels do."""
    has_classes = y.is_integer and len(y.distinct_numbers) <= _MAX_CLASS_COUNT
    return has_classes and not x.is_integer and len(x.distinct_numbers) > 4 * _MAX_CLASS_COUNT


def _holds_points(column: Column) -> bool:
    return column.vectors is not None and column.vectors.shape[1] in (2, 3)


def _build_vector_group(column: Column) -> CoordinateGroup:
    """The points are geographic only if the name says that latitude comes first, as in "lat_lon"."""
    is_named = re.search("lat.*(lon|lng)", column.name.lower()) is not None
    is_geographic = is_named and column.vectors is not None and column.vectors.shape[1] == 2
    return CoordinateGroup(columns=(column,), is_geographic=is_geographic)
