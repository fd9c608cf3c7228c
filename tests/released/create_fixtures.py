"""The script that wrote `files/`. It ran against commit aeca2b0, and its output must never be regenerated.

A later release adds its own fixtures beside these. If a test here fails, the code needs a migration.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx
import numpy as np
import pandas as pd
import test_models
import test_networks
import test_projects
import torch
from graphedit_core.workspace.review import Review

import graphedit_core as ge
from graphedit_core.diffusion.backbones import BACKBONES
from graphedit_core.diffusion.denoiser import Denoiser
from graphedit_core.workspace.history import Origin
from graphedit_core.workspace.project import Project
from graphedit_core.workspace.store import Store
from graphedit_core.workspace.workspace import Workspace

FILE_DIRECTORY = Path(__file__).parent / "files"
EXPECTED_PAIR_COUNT = 60


def build_teams_network():
    """Return a connected network with triangles, whose ids are "0" to "47" in numeric order."""
    graph = nx.planted_partition_graph(3, 16, 0.4, 0.03, seed=1)
    assert nx.is_connected(graph)
    nodes = pd.DataFrame(
        {"team": np.repeat(["red", "green", "blue"], 16), "age": np.random.default_rng(0).integers(20, 60, 48)},
        index=[str(node) for node in range(48)],
    )
    edges = pd.DataFrame(sorted(graph.edges), columns=["source", "target"]).astype("str")
    return ge.Network(nodes, edges, attributes={"season": 2024})


def perturb_parameters(module):
    """Add noise to every parameter, so that no two tensors are equal and none is zero."""
    with torch.no_grad():
        for parameter in module.parameters():
            parameter.add_(0.12 * torch.randn_like(parameter))
    return module


def fit_models(network):
    torch.manual_seed(0)
    base = ge.Model(perturb_parameters(Denoiser(width=16, layers=2)), {"name": "narrow", "steps": 0})
    conditions = [ge.Condition(*condition) for condition in test_models.CONDITIONS]
    models = {
        "repair": ge.fit(network, steps=25, model=base),
        "repair_columns": ge.fit(network, steps=25, columns=["team", "age"], model=base),
        "restyle": ge.fit(network, "restyle", steps=10, model=base),
        "synthesize": ge.fit(network, "synthesize", steps=5, conditions=conditions, model=base),
        "generate": ge.fit(network, "generate", steps=5, model=base),
        "backbone_default": ge.fit(network, steps=5, sampler="random_walk", context="anchors", model=base),
    }
    assert models["repair_columns"].record["columns"] == ["team", "age"]
    for name, backbone_class in BACKBONES.items():
        backbone = perturb_parameters(backbone_class(0.2, width=24, layers=2))
        start = ge.Model(backbone, {"name": "narrow", "design": {"backbone": name}})
        models[f"backbone_{name}"] = ge.fit(network, steps=5, backbone=name, model=start)
    return models


def write_model(network, name, model):
    model.save(FILE_DIRECTORY / "models" / f"{name}.safetensors")
    model = test_models.load_model(name)
    expected = {"record": model.record}
    for task in ("expand", "denoise"):
        probabilities = test_models.compute_pair_probabilities(network, model, task)
        expected[task] = probabilities.sample(EXPECTED_PAIR_COUNT, random_state=0).round(8).to_dict()
    if name == "synthesize":
        expected["labels"] = test_models.compute_label_probabilities(network, model).tolist()
    if name == "restyle":
        expected["regressors"] = {
            kind: test_models.compute_regressor_output(network, model, kind).tolist() for kind in test_models.KINDS
        }
    (FILE_DIRECTORY / "models" / f"{name}.json").write_text(json.dumps(expected))


def commit_steps(workspace, model):
    """Commit four steps and undo the last."""
    network = workspace.network
    origin = Origin(
        title="Missing edges around 3",
        task="expand",
        egonet={"center": "3", "hops": 2, "max_nodes": 20},
        options={"rate": 0.1, "samples": 2},
        constraints={"keep_connected": True},
        seed=7,
        model=model.name,
    )
    expansion = ge.expand(network, ge.egonet(network, **origin.egonet), samples=2, seed=7, model=model)
    workspace.commit(origin, expansion.suggestions.head(3))
    setting = ge.fill(network, "team", rate=0.4, model=model).suggestions.head(1)
    workspace.commit(
        Origin(title="Values of team", task="fill", options={"column": "team"}, seed=0),
        setting.assign(node="5", current="red", value="blue"),
    )
    for row in (0, 1):
        removal = network.edges.iloc[[row]].assign(action="remove")
        workspace.commit(Origin(title="Removed an edge"), removal)
    workspace.undo()


def open_review(workspace, model):
    """Tick suggestions 0 and 1, reject 2 and 3, and lock 4."""
    egonet = {"center": "20", "hops": 1, "max_nodes": 20}
    region = list(ge.egonet(workspace.network, **egonet))
    edit = ge.denoise(workspace.network, region, rate=0.3, samples=2, model=model)
    review = Review(
        origin=Origin(title="False edges around 20", task="denoise", egonet=egonet, options={"rate": 0.3}, seed=0),
        suggestions=edit.suggestions,
        region=region,
        samples=edit.samples,
        frames=edit.frames,
        notes=["A note."],
        device="CPU",
        keep_connected=True,
    )
    workspace.begin_review("edit", review, ticked=2)
    workspace.decide("edit", dict.fromkeys(review.keys[2:4], "rejected"))
    workspace.set_locked([tuple(edit.suggestions.iloc[4][["source", "target"]])])
    return {
        "suggestions": test_projects.list_rows(edit.suggestions, ["action", "source", "target", "probability"]),
        "samples": [test_projects.list_rows(sample) for sample in edit.samples],
        "frames": [[test_projects.list_rows(frame) for frame in frames] for frames in edit.frames],
        "region": region,
    }


def write_project(network, model, temporary_directory):
    workspace = Workspace.create(Store(temporary_directory), Project(name="Teams", original=network))
    commit_steps(workspace, model)
    expected = {"step_times": [step.time for step in workspace.project.steps], "pairs_by_cursor": []}
    for cursor in range(5):
        workspace.travel(cursor)
        expected["pairs_by_cursor"].append(test_projects.list_pairs(workspace.network))
    workspace.undo()
    expected["review"] = open_review(workspace, model)
    workspace.set_model(["expand", "denoise-random"], model.to_bytes())
    workspace.look(center="3")
    database = (temporary_directory / f"{workspace.token}.sqlite").read_bytes()
    (FILE_DIRECTORY / "workspaces" / f"{test_projects.TOKEN}.sqlite").write_bytes(database)
    (FILE_DIRECTORY / "teams.graphedit").write_bytes(workspace.to_file())
    (FILE_DIRECTORY / "project.json").write_text(json.dumps(expected))


def main():
    for name in ("models", "networks", "workspaces"):
        (FILE_DIRECTORY / name).mkdir()
    for suffix in test_networks.SUFFIXES:
        ge.write(test_networks.build_typed_network(), FILE_DIRECTORY / "networks" / f"typed.{suffix}")
    ge.write(build_teams_network(), FILE_DIRECTORY / "teams.zip")
    network = test_models.load_network()
    for name, model in fit_models(network).items():
        write_model(network, name, model)
    with TemporaryDirectory() as temporary_directory:
        write_project(network, test_models.load_model("repair"), Path(temporary_directory))


if __name__ == "__main__":
    main()
