"""The decimal mark of a column whose own values, such as 1,234 or 1.200, do not determine it."""

from functools import partial

from graphedit_core.formats.options import ReadOptions
from graphedit_core.formats.schema import DtypeInferrer, infer_object_dtype
from graphedit_core.formats.tabular.column_evidence import MAX_PROFILED_COLUMNS
from graphedit_core.formats.tabular.grid import SAMPLE_ROW_COUNT, Grid, stack_cells
from graphedit_core.formats.text_columns import find_decimal_marks, infer_dtype


def make_dtype_inferrer(grid: Grid | None, options: ReadOptions) -> DtypeInferrer:
    """Return the type inference for the columns of `grid`, or of a typed table if `grid` is None."""
    if grid is None:
        return infer_object_dtype
    if options.decimal:
        return partial(infer_dtype, decimal=options.decimal)
    marks = find_decimal_marks(stack_cells(grid.cells.iloc[:SAMPLE_ROW_COUNT, :MAX_PROFILED_COLUMNS]))
    is_semicolon_file = grid.separator == ";"
    default_mark = None
    if marks == {","} or (is_semicolon_file and not marks):
        default_mark = ","
    elif marks == {"."} and not is_semicolon_file:
        default_mark = "."
    return partial(infer_dtype, decimal=default_mark, is_point_ambiguous="," in marks or default_mark == ",")
