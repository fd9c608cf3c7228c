"""Random sequences of user actions, checked against a reference model made of dictionaries."""

from dataclasses import dataclass
from functools import cache

import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from page_driver import download_file, find_widget, get_component_data, get_text, open_session

import graphedit_core as ge
from graphedit_core.formats import open_files
from graphedit_core.workspace.history import Provenance
from graphedit_core.workspace.project import Project, load_project
from graphedit_core.workspace.reviews import Review
from graphedit_core.workspace.revisions import MODEL_INPUT, NETWORK_INPUT, find_changed_inputs
from graphedit_core.workspace.store import WorkspaceStore
from graphedit_core.workspace.workspace import Workspace

NODES = "abcd"
CENTER = "a"
ORIGINAL_ROWS = [("a", "b", 2), ("a", "b", 3), ("b", "a", 5), ("c", "a", 7), ("b", "c", 11), ("c", "d", 13)]
ORIGINAL_VALUES = {"a": "x", "b": "y", "c": None, "d": None}
SUGGESTED_VALUES = {"c": "x", "d": "y"}
SUGGESTED_EDGES = [("a", "d", "add"), ("d", "b", "add"), ("a", "b", "remove"), ("c", "d", "remove")]
IMPUTED = -1  # in place of a weight that the app chose
node_pairs = st.permutations(NODES).map(lambda nodes: tuple(nodes[:2]))


@dataclass(frozen=True)
class State:
    weights: dict  # edge key -> the weights of its parallel edges
    removed_weights: dict  # edge key -> its weights when it was last removed
    values: dict
    summary: str = ""  # of the step that led to this state


@cache
def get_model_file(name):
    return ge.Model.load_pretrained().with_metadata(name=name).to_bytes()


class WorkspaceMachine(RuleBasedStateMachine):
    @initialize(directed=st.booleans())
    def open_network(self, directed):
        self.directed = directed
        nodes = pd.DataFrame({"group": pd.Series(ORIGINAL_VALUES, dtype="str")})
        original = ge.Network(nodes, pd.DataFrame(ORIGINAL_ROWS, columns=["source", "target", "weight"]), directed)
        self.workspace = Workspace.create(
            WorkspaceStore.open_default(public=False), Project(name="test", original=original)
        )
        self.workspace.update_view_state(center=CENTER, hops=1, format="graphml")
        weights = {}
        for source, target, weight in ORIGINAL_ROWS:
            weights.setdefault(self.get_key(source, target), []).append(weight)
        self.states = [State(weights, {}, ORIGINAL_VALUES)]
        self.history_index = 0
        self.model_name = None
        self.search_edges()
        self.search_values()

    @property
    def state(self):
        return self.states[self.history_index]

    def get_key(self, source, target):
        return (source, target) if self.directed else tuple(sorted([source, target]))

    def read_weights(self, network):
        weights = {}
        for row in network.edges.to_dict("records"):
            weight = IMPUTED if row.get("graphedit_imputed_weight") is True else row["weight"]
            weights.setdefault(self.get_key(row["source"], row["target"]), []).append(weight)
        return weights

    def build_edge_changes(self, rows):
        changes = pd.DataFrame(rows, columns=["source", "target", "action"])
        return changes.assign(directed=True) if self.directed else changes

    def record_step(self, edge_rows=(), values=None, weight=None):
        weights = dict(self.state.weights)
        removed_weights = dict(self.state.removed_weights)
        counts = {"added": 0, "removed": 0, "set": len(values or {})}
        for source, target, action in edge_rows:
            key = self.get_key(source, target)
            if action == "remove":
                removed_weights[key] = weights.pop(key)
                counts["removed"] += len(removed_weights[key])
            else:
                weights[key] = [weight] if weight else removed_weights.get(key, [IMPUTED])
                counts["added"] += len(weights[key])
        summary = ", ".join(f"{count} {label}" for label, count in counts.items() if count)
        state = State(weights, removed_weights, self.state.values | (values or {}), summary)
        self.history_index += 1
        self.states[self.history_index :] = [state]

    def get_pending_edges(self):
        return [
            row for row in SUGGESTED_EDGES if (self.get_key(*row[:2]) in self.state.weights) == (row[2] == "remove")
        ]

    def get_pending_values(self):
        values = self.state.values
        return {
            node: value
            for node, value in SUGGESTED_VALUES.items()
            if values[node] == self.searched_values[node] and values[node] != value
        }

    def get_revisions(self):
        model_revision = self.workspace.get_model_revision(["expand"])
        return {NETWORK_INPUT: self.workspace.project.network_revision, MODEL_INPUT: model_revision}

    @rule()
    def search_edges(self):
        review = Review(
            provenance=Provenance(title="Search", task="expand", options={"rate": 0.1, "samples": 0}),
            suggestions=self.build_edge_changes(SUGGESTED_EDGES).assign(probability=0.9),
            revisions=self.get_revisions(),
        )
        self.workspace.begin_review("repair-expand", review, accepted_count=len(SUGGESTED_EDGES))
        self.searched_model_name = self.model_name

    @rule()
    def search_values(self):
        self.searched_values = self.state.values
        suggestions = pd.DataFrame({"node": list(SUGGESTED_VALUES), "value": list(SUGGESTED_VALUES.values())})
        current = suggestions["node"].map(self.searched_values)
        suggestions = suggestions.assign(action="set", column="group", current=current, probability=0.9)
        review = Review(provenance=Provenance(title="Fill"), suggestions=suggestions)
        self.workspace.begin_review("values", review, accepted_count=len(suggestions))

    @precondition(lambda self: self.get_pending_edges())
    @rule()
    def apply_edges(self):
        self.workspace.apply_review("repair-expand")
        self.record_step(self.get_pending_edges())

    @precondition(lambda self: self.get_pending_values())
    @rule()
    def apply_values(self):
        self.workspace.apply_review("values")
        self.record_step(values=self.get_pending_values())

    @rule(pair=node_pairs, weight=st.sampled_from([None, None, 17]))
    def toggle_edge(self, pair, weight):
        row = (*pair, "remove" if self.get_key(*pair) in self.state.weights else "add")
        self.workspace.commit(Provenance(title="By hand"), self.build_edge_changes([row]).assign(weight=weight))
        self.record_step([row], weight=weight)

    @rule(pair=node_pairs)
    def toggle_edge_twice(self, pair):
        self.toggle_edge(pair, None)
        self.toggle_edge(pair, None)

    @rule(node=st.sampled_from(NODES))
    def set_value(self, node):
        value = "y" if self.state.values[node] == "z" else "z"
        change = pd.DataFrame({"action": ["set"], "node": [node], "column": ["group"], "value": [value]})
        self.workspace.commit(Provenance(title="By hand"), change)
        self.record_step(values={node: value})

    @precondition(lambda self: self.history_index > 0)
    @rule()
    def undo(self):
        self.workspace.undo()
        self.history_index -= 1

    @precondition(lambda self: self.history_index < len(self.states) - 1)
    @rule()
    def redo(self):
        self.workspace.redo()
        self.history_index += 1

    @rule(name=st.sampled_from([None, "first", "second"]))
    def change_model(self, name):
        self.workspace.set_model(["expand"], name and self.get_model_file(name))
        self.model_name = name

    def get_model_file(self, name):
        return name.encode()

    @rule()
    def reload(self):
        self.workspace = Workspace(self.workspace.store, self.workspace.token)

    @rule()
    def reopen_project_file(self):
        view_state = self.workspace.view_state
        self.workspace = Workspace.create(self.workspace.store, load_project(self.workspace.dump_project()))
        self.workspace.update_view_state(**view_state)

    def check_network(self, network):
        assert self.read_weights(network) == self.state.weights
        assert network.nodes["group"].dropna().to_dict() == {
            node: value for node, value in self.state.values.items() if value
        }

    @invariant()
    def check_workspace(self):
        workspace = self.workspace
        self.check_network(workspace.network)
        assert workspace.project.history_index == self.history_index
        assert len(workspace.project.steps) == len(self.states) - 1
        pending_edges = workspace.get_pending_changes("repair-expand")[["source", "target", "action"]]
        assert list(pending_edges.itertuples(index=False)) == self.get_pending_edges()
        assert workspace.get_pending_changes("values")["node"].tolist() == list(self.get_pending_values())
        changed_inputs = find_changed_inputs(workspace.project.reviews["repair-expand"].revisions, self.get_revisions())
        assert (MODEL_INPUT in changed_inputs) == (self.model_name != self.searched_model_name)


def run_machine(machine_class, example_count, step_count):
    options = settings(
        derandomize=True,
        deadline=None,
        max_examples=example_count,
        stateful_step_count=step_count,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(machine_class, settings=options)


@pytest.mark.usefixtures("new_app")
def test_workspace_and_exported_script_follow_the_reference_model(run_exported_script, monkeypatch):
    monkeypatch.setattr(ge, "expand", lambda *_, **__: None)  # the script applies its listed changes, not the result

    class ScriptMachine(WorkspaceMachine):
        @rule()
        def run_script(self):
            self.check_network(run_exported_script(self.workspace)["network"])

    run_machine(ScriptMachine, example_count=10, step_count=20)


def test_pages_follow_the_reference_model(new_app):
    class PageMachine(WorkspaceMachine):
        """The actions reach the store as those of another tab do, while one session stays open until a reload."""

        app = None

        def get_model_file(self, name):
            return get_model_file(name)

        def open_page(self, page):
            if self.app is None or self.app_workspace is not self.workspace:
                self.app = open_session(new_app, self.workspace.token, page)
                self.app_workspace = self.workspace
            return self.app.switch_page(f"pages/{page}.py").run()

        @invariant()
        def check_panes(self):
            self.workspace.refresh()
            panes = get_component_data(self.open_page("edit"), "graphedit_panes")["scene"]["panes"]
            for pane, state in [(panes[0], self.states[0]), (panes[-1], self.state)]:
                neighbors = {node for key in state.weights if CENTER in key for node in key}
                assert neighbors <= set(pane["ids"])
                assert get_drawn_pairs(pane) == {
                    frozenset(key) for key in state.weights if set(key) <= set(pane["ids"])
                }

        @invariant()
        def check_download_page(self):
            app = self.open_page("download")
            self.check_network(open_files([("test.graphml", download_file(app, "Download the network"))]).network)
            for number, state in enumerate(self.states[1:], 1):
                title = self.workspace.project.steps[number - 1].provenance.title
                suffix = " (undone)" if number > self.history_index else ""
                assert f"{number}. {title}{suffix} {state.summary}" in get_text(app)

        @invariant()
        def check_repair_page(self):
            app = self.open_page("repair")
            pending_count = len(self.get_pending_edges())
            is_stale = self.model_name != self.searched_model_name
            assert find_widget(app.button, f"Apply {pending_count} ").disabled == (is_stale or not pending_count)
            assert ("Out of date" in get_text(app)) == is_stale

    run_machine(PageMachine, example_count=4, step_count=10)


def get_drawn_pairs(pane):
    endpoints = [pane["ids"][index] for index in pane["edges"]]
    return set(map(frozenset, zip(endpoints[::2], endpoints[1::2], strict=True)))
