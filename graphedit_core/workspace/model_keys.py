"""Model keys. A workspace stores at most one fitted model under each key, and a task uses only its own key."""

from collections.abc import Mapping
from typing import Any

from graphedit_core.errors import InputError

MODEL_KEYS = {
    "expand": "missing edges",
    "denoise-random": "false edges between any two nodes",
    "denoise-nearby": "false edges between friends of friends",
    "restyle": "restyling",
    "synthesize": "synthetic egonets",
    "generate": "twins",
}
RECOMMEND_TASK = "recommend_edges"
SCORE_TASK = "score_pairs"
_FITTED_TASKS = {"repair_network": ["expand", "denoise"], SCORE_TASK: ["expand", "denoise"], RECOMMEND_TASK: ["expand"]}


def get_model_key(task: str, noise: str = "random") -> str:
    return f"{task}-{noise}" if task == "denoise" else task


def get_supported_model_keys(record: Mapping[str, Any]) -> list[str]:
    """Return the keys for a model's record or the arguments of `ge.fit`. A pretrained model supports every edit."""
    if "task" not in record:
        return ["expand", "denoise-random", "denoise-nearby", "restyle"]
    tasks = [str(record["task"])] if record["task"] else ["expand", "denoise"]
    model_keys = [get_model_key(task, record.get("noise", "random")) for task in tasks]
    if not set(model_keys) <= set(MODEL_KEYS):
        raise InputError("This model was fitted for a task that the app does not have.")
    return model_keys


def get_task_model_keys(task: str, options: Mapping[str, Any]) -> list[str]:
    """Return the keys of the fitted models that an editing task with these options may use."""
    tasks = _FITTED_TASKS.get(task, [task])
    model_keys = [get_model_key(name, options.get("noise", "random")) for name in tasks]
    return [model_key for model_key in model_keys if model_key in MODEL_KEYS]
