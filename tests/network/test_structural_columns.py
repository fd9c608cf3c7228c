import networkx as nx
import pandas as pd

import graphedit_core as ge
from graphedit_core.network.columns import get_column_names, get_node_column
from graphedit_core.workspace.history import get_applied_mask


def test_communities_do_not_depend_on_row_order():
    edges = nx.to_pandas_edgelist(nx.karate_club_graph())
    expected, actual = (get_node_column(ge.Network(None, table), "community") for table in (edges, edges[::-1]))
    pd.testing.assert_series_equal(actual.sort_index(), expected.sort_index())


def test_imputed_value_is_no_column_choice_and_can_be_confirmed():
    change = pd.DataFrame({"node": [0], "column": "club", "value": "Officer", "action": "set"})
    network = ge.Network.from_networkx(nx.karate_club_graph()).apply(change.assign(imputed=True))
    assert get_column_names(network) == ["club", "degree", "community"]
    assert get_applied_mask(network, change.assign(imputed=True)).tolist() == [True]
    assert get_applied_mask(network, change).tolist() == [False]
