"""Lossless conversions between the dtypes of attribute columns."""

import numpy as np
import pandas as pd


def to_nullable_dtypes(table: pd.DataFrame) -> pd.DataFrame:
    """Convert integer and boolean columns to dtypes that stay exact when missing values are added."""
    exact_names = [name for name, dtype in table.dtypes.items() if isinstance(dtype, np.dtype) and dtype.kind in "iub"]
    return table.astype(table[exact_names].convert_dtypes().dtypes.to_dict())


def to_floats(column: pd.Series) -> np.ndarray:
    """Return floats, with NaN for each value that is neither a number nor the text of a number."""
    if column.dtype.kind in "iuf":
        return column.to_numpy(float, na_value=np.nan)
    return pd.to_numeric(column.astype("str"), errors="coerce").to_numpy(float, na_value=np.nan)
