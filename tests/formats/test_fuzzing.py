"""A damaged file is read or raises `InputError` with a message of our own. Set FUZZ_COUNT for a longer run."""

import os
import random
import re
from pathlib import Path

import pytest

from graphedit_core import InputError
from graphedit_core.formats import AmbiguousInput, open_files

FILES_DIRECTORY = Path(__file__).with_name("files")
MUTATION_COUNT = int(os.environ.get("FUZZ_COUNT", "3"))
SEED_FILES = {
    path.name: path.read_bytes()
    for path in sorted(FILES_DIRECTORY.iterdir())
    if path.suffix not in (".gz", ".zip", ".xlsx") and path.name != "expected.json"
} | {
    "seed.dot": b'digraph G {\nnode [shape=box];\na -> {b "c d"} [weight=2];\nb [label="x"];\n}\n',
    "seed.gdf": b"nodedef>name VARCHAR,x DOUBLE\na,1.5\nb,2\nedgedef>node1,node2,directed BOOLEAN\na,b,true\n",
    "matrix.dl": b"dl n=2 labels embedded\ndata:\na b\na 0 1\nb 1 0\n",
    "list.dl": b"dl n=3 format=edgelist1\nlabels:\na,b,c\ndata:\n1 2 4\n3 1\n",
    "seed.sif": b"a pp b c\nd\n",
    "seed.adjlist": b"# list\na b c\nb c\nc\n",
}
REPLACEMENTS = [
    b"",
    b"0",
    b"-1",
    b"1e999",
    b"9" * 30,
    b"null",
    b"[]",
    b"{}",
    b'"',
    b",",
    b"\n",
    b" ",
    b"#",
    b"\xc2\xb2",
]


def mutate_content(content, rng):
    tokens = re.findall(rb"\w+|\W", content)
    index = rng.randrange(len(tokens))
    operation = rng.choice(["replace", "replace", "copy", "truncate", "delete span", "duplicate line"])
    if operation == "replace":
        tokens[index] = rng.choice(REPLACEMENTS)
    elif operation == "copy":
        tokens[index] = rng.choice(tokens)
    elif operation == "truncate":
        del tokens[index:]
    elif operation == "delete span":
        del tokens[index : index + rng.randrange(1, 12)]
    else:
        tokens.append(rng.choice(content.splitlines(keepends=True)))
    return b"".join(tokens)


def find_internal_error(name, content, rng, **options):
    """Read the file, answering questions at random. Return an exception that the readers did not raise on purpose."""
    try:
        open_files([(name, content)], **options)
    except AmbiguousInput as error:
        if error.option in options:
            return error
        return find_internal_error(name, content, rng, **options, **{error.option: rng.choice(list(error.choices))})
    except InputError as error:
        return error.__cause__
    return None


@pytest.mark.parametrize("name", SEED_FILES)
def test_mutated_file_causes_no_internal_error(name):
    rng = random.Random(name)
    mutants = [mutate_content(SEED_FILES[name], rng) for _ in range(MUTATION_COUNT)]
    failures = [(error, mutant) for mutant in mutants if (error := find_internal_error(name, mutant, rng))]
    assert failures == []
