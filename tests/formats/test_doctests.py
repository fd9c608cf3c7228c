import doctest

import pytest

from graphedit_core import formats
from graphedit_core.formats.samples import load_sample

PUBLIC_OBJECTS = [
    formats.read,
    formats.write,
    formats.open_paths,
    formats.open_files,
    formats.losses,
    formats.dump_network,
    formats.AmbiguousInput,
    load_sample,
]


@pytest.mark.parametrize("public_object", PUBLIC_OBJECTS, ids=lambda value: value.__name__)
def test_docstring_example_passes(public_object):
    example = doctest.DocTestParser().get_doctest(public_object.__doc__, {}, public_object.__name__, None, 0)
    results = doctest.DocTestRunner(verbose=False).run(example)
    assert results.attempted > 0
    assert results.failed == 0
