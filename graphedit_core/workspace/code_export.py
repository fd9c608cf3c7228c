"""Export of a project as one Python script that loads the network and replays its history."""

import json
import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from graphedit_core.formats import make_safe_filename
from graphedit_core.workspace.history import MANUAL_TASK, Provenance
from graphedit_core.workspace.model_keys import RECOMMEND_TASK
from graphedit_core.workspace.net_changes import RESTORE_COLUMN, compute_net_changes
from graphedit_core.workspace.project import PROJECT_SUFFIX, Project
from graphedit_core.workspace.tables import to_columns, to_json

_PRETRAINED_MODEL_NAMES = (None, "shipped")


def export_python_script(project: Project) -> str:
    """Return a script after which the variable `network` equals `project.build_network()`.

    For each step in effect, it runs the step's task and then applies exactly the accepted changes.
    """
    lines = _format_loading(project)
    if overrides := project.original.role_overrides:
        lines.append(f"original = original.with_roles({_format_keywords(overrides)})")
    lines.append("network = original")
    steps = project.steps[: project.history_index]
    for number, step in enumerate(steps, 1):
        lines += ["", f"# Step {number}: {step.provenance.title!r}"]
        if step.provenance.task != MANUAL_TASK:
            lines += _format_task_call(step.provenance)
        tables = [step.changes]
        if RESTORE_COLUMN in step.changes:
            lines.append("# This step restores removed edges, so the net changes are applied to the original network.")
            lines.append("network = original")
            tables = compute_net_changes(project.original, steps[:number])
        for table in tables:
            lines += _format_apply_call(table)
    return "\n".join([*lines, "", "print(network)", ""])


def _format_loading(project: Project) -> list[str]:
    """Return the imports, and the statements that define `original`."""
    imports = ["import pandas as pd", "", "import graphedit_core as ge"]
    source = project.source
    if source.sample is not None:
        return [
            *imports,
            "from graphedit_core.formats.samples import load_sample",
            "",
            f"original = load_sample({source.sample!r})",
        ]
    options = [_format_keywords(source.options)] if source.options else []
    if len(source.filenames) == 1:
        return [
            *imports,
            "",
            "# Run this script in the directory of the file that you opened.",
            f"original = ge.read({', '.join([repr(source.filenames[0]), *options])})",
        ]
    imports = ["from pathlib import Path", "", *imports]
    if source.filenames:
        return [
            *imports,
            "from graphedit_core.formats import open_files",
            "",
            "# Run this script in the directory of the files that you opened.",
            f"files = [(name, Path(name).read_bytes()) for name in {source.filenames!r}]",
            f"original = open_files({', '.join(['files', *options])}).network",
        ]
    return [
        *imports,
        "from graphedit_core.workspace.project import load_project",
        "",
        "# Run this script in the directory of the project file, which the Download page saves.",
        f"original = load_project(Path({make_safe_filename(project.name, PROJECT_SUFFIX)!r}).read_bytes()).original",
    ]


def _format_task_call(provenance: Provenance) -> list[str]:
    lines = []
    arguments = ["network"]
    if provenance.egonet and "node" not in provenance.options:  # a single-node task takes no region
        lines.append(f"region = ge.egonet(network, {_format_keywords(provenance.egonet)})")
        arguments.append("region")
    seed_argument = {} if provenance.task == RECOMMEND_TASK else {"seed": provenance.seed or 0}
    arguments.append(_format_keywords({**provenance.options, **seed_argument}))
    if provenance.constraints:
        lines.append(f"constraints = ge.Constraints({_format_keywords(provenance.constraints)})")
        arguments.append("constraints=constraints")
    if provenance.model not in _PRETRAINED_MODEL_NAMES:
        lines.append(f"# The app used the model {provenance.model!r}. Pass model=ge.Model.load(path) to use it here.")
    lines.append(f"edit = ge.{provenance.task}({', '.join(arguments)})")
    return lines


def _format_apply_call(changes: pd.DataFrame) -> list[str]:
    return [
        "accepted = pd.DataFrame({",
        *(f"    {name!r}: {_format_literal(values)}," for name, values in to_columns(changes).items()),
        "}, dtype=object)",  # keeps large integer ids exact in a column that contains None
        "network = network.apply(accepted)",
    ]


def _format_keywords(arguments: Mapping[str, Any]) -> str:
    stored_arguments = json.loads(to_json(arguments))  # the repr of a NumPy or pandas scalar is not a literal
    return ", ".join(f"{name}={_format_literal(value)}" for name, value in stored_arguments.items())


def _format_literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_format_literal, value))}]"
    if isinstance(value, float) and not math.isfinite(value):
        return f"float({str(value)!r})"
    return repr(value)
