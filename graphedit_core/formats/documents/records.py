"""Conversion of parsed records to a table."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from graphedit_core.formats.limits import ReadLimits
from graphedit_core.network.attribute_tables import build_object_table

Record = dict[str, Any]


def build_record_table(records: Sequence[Mapping[str, Any]], limits: ReadLimits) -> pd.DataFrame:
    """Return a table with one row per record and one column per key."""
    limits.check_table_shape(len(records), len({name for record in records for name in record}))
    return build_object_table(records)
