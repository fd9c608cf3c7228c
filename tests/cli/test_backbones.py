import json

import networkx as nx

import graphedit_core as ge
from graphedit_core.cli import main


def test_fitted_backbone_edits_from_noise(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    ge.write(ge.Network.from_networkx(nx.karate_club_graph()), "club.graphml")
    sgdm_options = {"backbone": "gdss", "sampler": "metis", "subsample": "degree", "context": "none", "hops": 1}
    flags = [f"--{name}={value}" for name, value in sgdm_options.items()]
    assert main(["fit", "club.graphml", "gdss.safetensors", "--steps=2", "--max-nodes=12", "--json", *flags]) == 0
    assert json.loads(capsys.readouterr().out)["design"] == sgdm_options | {"max_nodes": 12}
    flags = ["--model=gdss.safetensors", "--center=16", "--procedure=noise", "--json"]
    assert main(["denoise", "club.graphml", *flags]) == 0
    assert "share of samples" in json.loads(capsys.readouterr().out)["notes"][0]
    assert main(["denoise", "club.graphml", *flags[:-1]]) == 0
    assert "should be right" not in capsys.readouterr().out
