"""IDF weighting and row normalization of sparse matrices."""

import numpy as np
from scipy.sparse import csr_array


def apply_idf(matrix: csr_array) -> csr_array:
    """Return `matrix` with each column scaled by its smoothed inverse document frequency."""
    document_counts = np.bincount(matrix.indices, minlength=matrix.shape[1])
    idf = 1 + np.log((1 + matrix.shape[0]) / (1 + document_counts))
    return csr_array((matrix.data * idf[matrix.indices], matrix.indices, matrix.indptr), shape=matrix.shape)


def normalize_rows(matrix: csr_array) -> csr_array:
    """Return `matrix` as float32 with rows of unit norm. It must store no zeros; an empty row stays empty."""
    matrix = matrix.sorted_indices()
    norms = np.sqrt(matrix.power(2).sum(axis=1))
    data = matrix.data / np.repeat(norms, np.diff(matrix.indptr))
    return csr_array((data.astype(np.float32), matrix.indices, matrix.indptr), shape=matrix.shape)
