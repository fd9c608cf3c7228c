import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.network.node_values import get_imputed_mask
from graphedit_core.workspace.history import HistoryStep, Provenance
from graphedit_core.workspace.net_changes import compute_net_changes

NETWORK = ge.Network(
    pd.DataFrame({"team": ["red", "blue", None, None]}, index=list("abcd")),
    pd.DataFrame({"source": list("abc"), "target": list("bcd")}),
)
FILL = pd.DataFrame({"node": ["c", "d"], "column": "team", "value": "red", "action": "set", "imputed": True})
MANUAL = FILL.drop(columns="imputed")


def test_a_manual_value_clears_its_mark():
    filled = NETWORK.apply(FILL)
    assert filled.nodes["graphedit_imputed_team"].tolist() == [False, False, True, True]
    assert filled.apply(MANUAL.head(1)).nodes["graphedit_imputed_team"].tolist() == [False, False, False, True]
    assert list(filled.apply(MANUAL).nodes) == ["team"]


def test_a_cleared_cell_is_not_marked():
    assert list(NETWORK.apply(FILL.assign(value=None)).nodes) == ["team"]


def test_a_replayed_history_keeps_only_the_marks_that_still_hold():
    steps = [HistoryStep(Provenance(title="step"), changes) for changes in (FILL, MANUAL.head(1))]
    (changes,) = compute_net_changes(NETWORK, steps)
    assert NETWORK.apply(changes).nodes["graphedit_imputed_team"].tolist() == [False, False, False, True]


@pytest.mark.parametrize("suffix", ["zip", "graphml", "gexf", "gml", "json"])
def test_marks_survive_a_round_trip(tmp_path, suffix):
    path = tmp_path / f"filled.{suffix}"
    ge.write(NETWORK.apply(FILL), path)
    assert get_imputed_mask(ge.read(path).nodes, "team").tolist() == [False, False, True, True]
