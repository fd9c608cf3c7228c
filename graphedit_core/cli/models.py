"""The commands `fit`, `evaluate` and `pretrain`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import graphedit_core as ge
from graphedit_core.cli.arguments import (
    Subparsers,
    add_command,
    add_condition_option,
    add_noise_option,
    add_seed_and_device_options,
    add_task_command,
    to_flag,
)
from graphedit_core.cli.console import format_evidence, open_progress_bar, print_result, to_json_records
from graphedit_core.cli.inputs import get_attributes, open_task_options, parse_conditions, read_network
from graphedit_core.cli.outputs import check_outputs

# Parameter of `ge.fit` -> (type, help text)
_SGDM_OPTIONS: dict[str, tuple[type, str]] = {
    "backbone": (str, "default, digress, edge or gdss"),
    "sampler": (str, "egonet, random_walk, forest_fire or metis"),
    "subsample": (str, "uniform or degree"),
    "context": (str, "laplacian, anchors or none"),
    "max_nodes": (int, "the maximum node count of a training subgraph (default: 50)"),
    "hops": (int, "the egonet radius (default: 2)"),
}


def register_commands(subparsers: Subparsers) -> None:
    parser = add_task_command(subparsers, "fit", _run_fit, "train the model on a network, and save it")
    _add_model_output(parser)
    parser.add_argument("--task", help="expand, denoise, restyle, synthesize or generate (default: expand and denoise)")
    parser.add_argument("--seconds", type=float, default=60, help="the training time (default: 60)")
    parser.add_argument("--steps", type=int, help="a step count instead of --seconds, for a reproducible result")
    parser.add_argument("--columns", nargs="+", metavar="COLUMN", help="node columns to train the denoiser on")
    add_condition_option(parser)
    _add_corruption_options(parser)
    group = parser.add_argument_group("SGDM's components, to train by the paper's Algorithm 1")
    for name, (value_type, help_text) in _SGDM_OPTIONS.items():
        group.add_argument(to_flag(name), type=value_type, help=help_text)

    parser = add_task_command(
        subparsers, "evaluate", _run_evaluate, "hold out or insert edges, and measure how well the model finds them"
    )
    parser.add_argument(
        "--task",
        choices=["expand", "denoise", "forecast"],
        default="expand",
        help="delete edges (the default), insert edges, or hold out the last tenth of the new pairs",
    )
    _add_corruption_options(parser)

    parser = add_command(
        subparsers, "pretrain", _run_pretrain, "train new weights on generated networks; run again to resume"
    )
    _add_model_output(parser)
    parser.add_argument("--minutes", type=float, default=60, help="the training time (default: 60)")
    parser.add_argument("--steps", type=int, help="a step count instead of --minutes")
    parser.add_argument("--networks", type=int, default=20_000, help="the number of networks to generate")
    parser.add_argument("--initial-model", type=Path, metavar="FILE", help="start from these weights, not random ones")
    parser.add_argument("--only", choices=("evidence", "targeted"), help="train only this part of the initial model")
    parser.add_argument("--workers", type=int, default=0, help="processes that build examples (default: 0, in-process)")
    parser.add_argument("--batch-scale", type=int, default=1, help="multiplies the batch size (default: 1, for a CPU)")
    parser.add_argument("--force", action="store_true", help="overwrite an existing output file")
    add_seed_and_device_options(parser)


def _add_model_output(parser: ArgumentParser) -> None:
    parser.add_argument("output", type=Path, help="the .safetensors file to write")
    parser.set_defaults(writes_model=True)


def _add_corruption_options(parser: ArgumentParser) -> None:
    parser.add_argument("--rate", type=float, default=0.1, help="errors as a fraction of the true edges (default: 0.1)")
    add_noise_option(parser)


def _run_fit(options: Namespace) -> None:
    network = read_network(options)
    arguments = get_attributes(options, ("task", "seconds", "steps", "rate", "noise", "columns", *_SGDM_OPTIONS))
    if options.task == "synthesize":
        arguments["conditions"] = parse_conditions(options)
    with open_task_options(options) as task_options:
        model = ge.fit(network, **arguments, **task_options)
    model.save(options.output)
    metadata = model.metadata
    summary = f"Saved {options.output} after {metadata.steps:,} steps in {metadata.seconds:g} s."
    print_result(options, model.record, [*(metadata.notes or ()), summary])


def _run_evaluate(options: Namespace) -> None:
    network = read_network(options)
    with open_task_options(options) as task_options:
        evaluation = ge.evaluate(network, options.task, rate=options.rate, noise=options.noise, **task_options)
    result = get_attributes(evaluation, ("verdict", "errors", "chance", "samples", "notes", "evidence"))
    result["curves"] = to_json_records(evaluation.curves)
    result["calibration"] = to_json_records(evaluation.calibration)
    result["precision"] = evaluation.precision.to_dict()
    lines = [evaluation.precision.round(3).to_string(), evaluation.verdict, format_evidence(evaluation.evidence)]
    print_result(options, result, [*lines, *evaluation.notes])


def _run_pretrain(options: Namespace) -> None:
    from graphedit_core.training.pretraining.config import PretrainingConfig
    from graphedit_core.training.pretraining.run import pretrain

    check_outputs(options)
    arguments = get_attributes(options, ("minutes", "steps", "networks", "workers", "seed", "device"))
    arguments["initial_model"] = ge.Model.load(options.initial_model) if options.initial_model else None
    arguments["config"] = PretrainingConfig(batch_scale=options.batch_scale, only=options.only)
    with open_progress_bar() as progress:
        metadata = pretrain(options.output, progress=progress, **arguments).metadata
    print(f"Saved {options.output} after {metadata.steps:,} steps in {metadata.seconds:,} s on {metadata.device}.")
