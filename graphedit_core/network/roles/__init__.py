"""Column roles: which columns are evidence, of which kind, and their numeric encoding for the model."""

from graphedit_core.network.roles.encoding import EncodedColumns, encode_columns, get_encoded_columns
from graphedit_core.network.roles.inference import ColumnRoles, infer_roles
from graphedit_core.network.roles.node_roles import NODE_KINDS

__all__ = ["NODE_KINDS", "ColumnRoles", "EncodedColumns", "encode_columns", "get_encoded_columns", "infer_roles"]
