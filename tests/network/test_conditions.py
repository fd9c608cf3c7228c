import numpy as np
import pandas as pd
import pytest

from graphedit_core import Condition, InputError, Network
from graphedit_core.network.conditions import BOTH_CONDITIONS_CLASSES, ConditionLabels

NODES = pd.DataFrame(
    {
        "hobby": pd.array(["golf", "polo", None, "golf"], "str"),
        "age": [9, 10, np.nan, 40.5],
        "member": pd.array([True, False, None, True], "boolean"),
        "object_flag": [True, None, False, True],
        "income": pd.array(["9", "10", "unknown", "200"], "str"),
        "grade": pd.Categorical([3, 1, None, 2]),
        "joined": pd.to_datetime(["2020-01-01", "2021-06-01", None, "2024-01-01"]),
        "account": [2**62, 2**62 + 1, 0, 1],
        "empty": np.nan,
    },
    index=list("abcd"),
)
NETWORK = Network(NODES, pd.DataFrame({"source": list("aaab"), "target": list("bcdd")}))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (("hobby", "==", "golf"), "ad"),
        (("hobby", "!=", "golf"), "b"),
        (("hobby", "in", ["polo", "chess"]), "b"),
        (("hobby", "in", "golf"), "ad"),
        (("hobby", ">", "h"), "b"),
        (("age", ">=", 10), "bd"),
        (("age", "<", "10"), "a"),
        (("age", "!=", 9), "bd"),
        (("age", "in", np.array([9, 10])), "ab"),
        (("member", "==", True), "ad"),
        (("member", "==", "no"), "b"),
        (("member", "!=", 1), "b"),
        (("object_flag", "==", "False"), "c"),
        (("income", ">", 9), "bd"),
        (("income", "==", 10), "b"),
        (("grade", "<=", 2), "bd"),
        (("joined", ">", "2021-01-01"), "bd"),
        (("account", "==", str(2**62 + 1)), "b"),
        (("empty", "!=", 1), ""),
        (("degree", ">=", 2), "abd"),
    ],
)
def test_node_mask_selects_matching_nodes(arguments, expected):
    assert "".join(NETWORK.ids[Condition(*arguments).get_node_mask(NETWORK)]) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("age", "~", 3), "operator must be"),
        (("age", "==", None), "needs a value"),
        (("age", "in", []), "needs a value"),
        (("age", "==", [1, 2]), "takes one value"),
        (("age", ">", "old"), "holds numbers"),
        (("age", ">", "1 + 1"), "holds numbers"),
        (("member", "==", "maybe"), "holds true or false"),
        (("joined", ">", "soon"), "holds dates"),
        (("height", ">", 3), "no node column 'height'"),
    ],
)
def test_invalid_condition_error_names_the_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        Condition(*arguments).get_node_mask(NETWORK)


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("age>=30", ("age", ">=", "30")),
        ("home town = 'New York'", ("home town", "==", "New York")),
        ("years in post < 3", ("years in post", "<", "3")),
        ("hobby in [golf, 'polo']", ("hobby", "in", ["golf", "polo"])),
    ],
)
def test_parse_reads_column_operator_and_value(text, arguments):
    assert Condition.parse(text) == Condition(*arguments)


def test_key_is_independent_of_value_types():
    assert Condition("a", "in", [1.0, 2]).key == Condition("a", "in", ["2", "True"]).key
    assert Condition("a", "==", 1).key != Condition("a", "==", 2).key


def test_condition_labels_give_classes_counts_and_correlation():
    conditions = [Condition("hobby", "==", "golf"), Condition("degree", ">=", 2)]
    labels = ConditionLabels.from_network(NETWORK, conditions)
    assert labels.classes.tolist() == [3, 2, 0, 3]
    assert labels.count_nodes(BOTH_CONDITIONS_CLASSES) == 2
    assert labels.infeasibility_reason is None
    assert labels.correlation == pytest.approx(
        np.corrcoef(*(condition.get_node_mask(NETWORK) for condition in conditions))[0, 1]
    )
    assert ConditionLabels.from_network(NETWORK, [conditions[0], Condition("degree", ">", 0)]).correlation is None
