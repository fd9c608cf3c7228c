from graphedit_core.runtime.batching import batch_by_size


def test_batches_are_sorted_by_size_and_fit_the_entry_limit():
    batches = batch_by_size([2, 10, 4, 4, 3, 2], max_entries=40)
    assert [batch.tolist() for batch in batches] == [[1], [2, 3], [4, 0, 5]]


def test_no_graphs_give_no_batches():
    assert batch_by_size([], max_entries=40) == []
